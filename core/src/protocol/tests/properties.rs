use std::collections::BTreeSet;

use alloy_primitives::{Address, I256, U256};
use proptest::collection::vec;
use proptest::prelude::*;

use super::read_back;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::fees::{Policy, Proposal, Quote};
use crate::protocol::network::Network;
use crate::protocol::order::{Amounts, Kind, Pair};
use crate::protocol::reward::{Performance, RewardTerms};
use crate::protocol::score::{Fill, total};
use crate::protocol::settle::Prices;
use crate::protocol::winners::{Bid, Placement, Rules};
use crate::random::{any_amount, seeded};

fn bids() -> impl Strategy<Value = Vec<Bid>> {
    let tokens = [
        NATIVE_MARKER,
        Network::Base.chain().wrapped_native,
        Address::ZERO,
        Address::repeat_byte(1),
    ];
    let order = (0..4_usize, 0..4_usize, 0..50_u64, prop::bool::weighted(0.9)).prop_map(
        move |(sell, buy, score, scores)| {
            (Pair { sell: tokens[sell], buy: tokens[buy] }, scores.then(|| U256::from(score)))
        },
    );
    vec(
        (0..4_u8, vec(order, 1..4))
            .prop_map(|(solver, orders)| Bid::new(Address::repeat_byte(solver), orders)),
        0..20,
    )
}

/// A policy's kind, its share of the gain and of the volume, and the quote in percent of the limit.
fn policies() -> impl Strategy<Value = Vec<(u8, f64, f64, u64)>> {
    vec((0..3_u8, 0.0..0.6, 0.0..0.01, 90..130_u64), 0..4)
}

fn policy(
    (which, factor, max_volume_factor, percent): (u8, f64, f64, u64),
    limits: Amounts,
) -> Policy {
    let quote = Quote {
        sell: limits.sell,
        buy: limits.buy * U256::from(percent) / U256::from(100),
        fee: U256::ZERO,
    };
    match which {
        0 => Policy::Volume { factor: max_volume_factor },
        1 => Policy::Surplus { factor, max_volume_factor },
        _ => Policy::PriceImprovement { factor, max_volume_factor, quote },
    }
}

fn kind() -> impl Strategy<Value = Kind> {
    prop_oneof![Just(Kind::Sell), Just(Kind::Buy)]
}

/// From a million atoms to 10^27, evenly over the orders of magnitude.
fn size() -> impl Strategy<Value = U256> {
    (1_000_000..1_000_000_000_u128, 0..19_u32)
        .prop_map(|(digits, zeros)| U256::from(digits * 10_u128.pow(zeros)))
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn winners_never_share_a_directed_pair(bids in bids(), max_winners in 1..6_usize) {
        let ranking = super::select(&Rules { max_winners, ..Rules::of(Network::Base) }, &bids);
        let mut taken = BTreeSet::new();
        for winner in ranking.winners() {
            let wrap = |pair: &Pair| (Network::Base.wrap(pair.sell), Network::Base.wrap(pair.buy));
            for pair in bids[winner].pairs.iter().map(wrap).collect::<BTreeSet<_>>() {
                prop_assert!(taken.insert(pair));
            }
        }
        prop_assert!(ranking.winners().count() <= max_winners);
        prop_assert_eq!(ranking.places.iter().map(|(index, _)| index).collect::<BTreeSet<_>>().len(), bids.len());
        for (index, placement) in ranking.places {
            if let Placement::Outbid { by, .. } = placement {
                prop_assert!(bids[by].score >= bids[index].score);
            }
        }
    }

    #[test]
    fn fees_read_back_as_they_were_charged(kind in kind(), sell in size(), buy in size(), percent in 105..130_u64, shapes in policies()) {
        let limits = Amounts { sell, buy };
        let policies: Vec<_> = shapes.into_iter().map(|shape| policy(shape, limits)).collect();
        let prices = Prices { sell: buy * U256::from(percent), buy: sell * U256::from(100) };
        let proposal = Proposal { kind, limits, executed: Amounts { sell, buy }.fixed_side(kind), fee: U256::ZERO, prices, haircut: U256::ZERO };
        let (before, after) = (proposal.charge(&[]).unwrap(), proposal.charge(&policies).unwrap());
        // Earlier fees can use up the surplus, and the driver then drops the solution.
        prop_assume!(after.surplus().is_ok());
        let charged = before.surplus().unwrap() - after.surplus().unwrap();
        let read = total(read_back(&after, &policies).unwrap());
        // A sell order's fee is withheld in whole atoms of the sell token, and factors are doubles.
        let atom = U256::ONE + if kind == Kind::Sell { prices.sell / prices.buy } else { U256::ZERO };
        let rounding = atom * U256::from(20 * policies.len()) + charged / U256::from(10_u64.pow(12));
        prop_assert!(read.abs_diff(charged) <= rounding, "charged {charged}, read {read}");
    }

    #[test]
    fn extreme_inputs_give_an_error_or_a_score_above_the_lower_bound(kind in kind(), n in prop::array::uniform5(any_amount()), factor in prop_oneof![any::<f64>(), 0.0..1.0]) {
        let fill = Fill { kind, limits: Amounts { sell: n[0], buy: n[1] }, executed: Amounts { sell: n[2], buy: n[3] } };
        let quote = Quote { sell: n[4], buy: n[2], fee: n[1] };
        let policies = [Policy::PriceImprovement { factor, max_volume_factor: factor, quote }, Policy::Volume { factor }];
        let prices = Prices { sell: n[3], buy: n[4] };
        if let Ok(charged) = (Proposal { kind, limits: fill.limits, executed: n[2], fee: n[4], prices, haircut: n[0] }).charge(&policies) {
            prop_assert_eq!(charged.limits, fill.limits);
        }
        if let Ok(score) = read_back(&fill, &policies).and_then(|fees| fill.score(total(fees), n[4])) {
            prop_assert!(score >= fill.score(U256::ZERO, n[4]).unwrap());
        }
    }

    #[test]
    fn a_reward_stays_within_its_caps(n in prop::array::uniform4(any_amount())) {
        let terms = RewardTerms::of(Network::Base).unwrap();
        let performance = Performance { winning_total: n[0], reference_score: n[1], missed: n[2], protocol_fees: n[3] };
        if let Ok(reward) = terms.reward(&performance) {
            prop_assert!(reward.capped >= I256::try_from(-10_i64.pow(16)).unwrap());
            prop_assert!(reward.capped <= I256::from_raw(n[3] / U256::from(2)));
        }
    }
}

#[test]
fn a_reward_is_the_contribution_between_the_caps() {
    let reward = |missed: u64, fees: u64| {
        let [winning_total, reference_score, missed, protocol_fees] =
            [1000, 700, missed, fees].map(U256::from);
        let performance = Performance { winning_total, reference_score, missed, protocol_fees };
        RewardTerms::of(Network::Base).unwrap().reward(&performance).unwrap().capped.as_i64()
    };
    assert_eq!(
        [reward(0, 800), reward(0, 400), reward(500, 0), reward(u64::MAX, 0)],
        [300, 200, -200, -10_i64.pow(16)]
    );
}
