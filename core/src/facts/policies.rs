//! Which fee policies an order may have had in an auction, and who says so.

use alloy_primitives::B256;
use serde::Serialize;

use super::not_computable::NotComputable;
use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::{Class, FeeRule, Modes, PartnerFee, Payer, Policies};
use crate::protocol::fees::Policy;
use crate::protocol::order::Order;
use crate::wire::app_data::AppData;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

/// Where an order's fee policies come from, from the most to the least reliable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum PolicySource {
    /// The API's trades endpoint gives them for this very auction.
    Published,
    /// They follow from a fee schedule of the day, the order's quote and its app data.
    Derived,
    /// They are unknown, so only a lower bound on the score can be given.
    None,
}

/// One list of fee policies that an order may have had.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    pub(crate) rule: FeeRule,
    pub(crate) policies: Policies,
}

impl Candidate {
    /// What any order may turn out to have paid, if its policies are not published.
    pub(crate) const NO_FEES: Self = Self { rule: FeeRule::NoFees, policies: Policies::NONE };
}

/// The lists of fee policies that an order may have had in an auction.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidates {
    pub(crate) source: PolicySource,
    /// At least one, the likeliest first and the exceptions last.
    pub(crate) lists: Result<Vec<Candidate>, NotComputable>,
}

impl Candidates {
    pub(crate) const NONE: Self =
        Self { source: PolicySource::None, lists: Err(NotComputable::NoPolicies) };

    /// The published policies if there are any, or else those that the schedules of `era` allow.
    ///
    /// Policies belong to an order and an auction, not to a bid. So those published for any of the
    /// auction's `settlements` hold for its losing bids too. `trades` are this order's.
    pub(crate) fn find(
        era: Era<'_>,
        order: &Order,
        listed: Option<&ApiOrder>,
        trades: &[ApiTrade],
        settlements: &[B256],
    ) -> Self {
        let document = listed.and_then(|listed| listed.verified_app_data(order));
        // The autopilot grants no partner fees on a document that does not parse.
        let app_data = document.map(|document| AppData::parse(document).unwrap_or_default());
        let partner_fees = app_data.as_ref().map(|data| data.partner_fees.as_slice());
        if let Some(published) = Self::published(trades, settlements, partner_fees) {
            return published;
        }
        let free = |rule| Self::derived(vec![Candidate { rule, policies: Policies::NONE }]);
        match listed {
            _ if era.is_before_fees() => free(FeeRule::BeforeFees),
            _ if !order.fee_amount.is_zero() => free(FeeRule::SignedFee),
            None => Self::NONE,
            Some(listed) => {
                let payer = Payer {
                    network: era.network,
                    order,
                    class: listed.class.0.unwrap_or(Class::Limit),
                    quote: listed.quote.0.map(|quote| quote.0),
                    partner_fees: if era.has_partner_fees() { partner_fees } else { Some(&[]) },
                    modes: document.map_or(Modes::NONE, Modes::of),
                };
                Self::of_schedules(era, &payer)
            }
        }
    }

    /// What the schedules give an order whose quote and app data are unknown, if it has no partner.
    /// This is a guess, of use only where a recorded score then confirms it.
    pub(crate) fn guess(era: Era<'_>, order: &Order, class: Class) -> Self {
        let network = era.network;
        let modes = Modes::NONE;
        let payer = Payer { network, order, class, quote: None, partner_fees: Some(&[]), modes };
        Self::of_schedules(era, &payer)
    }

    fn published(
        trades: &[ApiTrade],
        settlements: &[B256],
        partner_fees: Option<&[PartnerFee]>,
    ) -> Option<Self> {
        let fees = trades
            .iter()
            .filter(|trade| trade.tx_hash.0.is_some_and(|hash| settlements.contains(&hash)))
            .find_map(|trade| {
                trade.executed_protocol_fees.0.as_ref().filter(|fees| !fees.is_empty())
            })?;
        let list: Option<Vec<Policy>> = fees.iter().map(|fee| fee.policy.0).collect();
        let lists = list.map(|list| {
            let partners = partner_fees.and_then(|granted| count_partners(&list, granted));
            vec![Candidate { rule: FeeRule::Published, policies: Policies { list, partners } }]
        });
        let lists = lists.ok_or(NotComputable::UnknownPolicy);
        Some(Self { source: PolicySource::Published, lists })
    }

    fn of_schedules(era: Era<'_>, payer: &Payer<'_>) -> Self {
        let mut lists = Vec::new();
        for schedule in era.fee_schedules() {
            let name = schedule.name.to_owned();
            let rule = FeeRule::Schedule { name, is_added: schedule.is_added };
            let candidate = |policies| Candidate { rule: rule.clone(), policies };
            lists.extend(payer.policies(&schedule).into_iter().map(candidate));
        }
        let mut exceptions = Vec::new();
        if payer.modes.fast_path && era.has_fast_path() {
            exceptions.extend(lists.iter().map(|it| Candidate {
                rule: FeeRule::FastPath,
                policies: it.policies.on_volume_only(),
            }));
        }
        if payer.partner_fees.is_some_and(|granted| !granted.is_empty()) {
            exceptions.push(Candidate { rule: FeeRule::Exempt, policies: payer.with_partners([]) });
        }
        lists.extend(exceptions);
        Self::derived(lists)
    }

    fn derived(lists: Vec<Candidate>) -> Self {
        Self { source: PolicySource::Derived, lists: Ok(lists) }
    }

    /// Every list, or why there is none.
    pub(crate) fn all(&self) -> Result<&[Candidate], NotComputable> {
        self.lists.as_deref().map_err(|reason| *reason)
    }

    pub(crate) fn likeliest(&self) -> Result<&Candidate, NotComputable> {
        self.all()?.first().ok_or(NotComputable::NoPolicies)
    }

    /// The likeliest list that outside data bears out, as judged by `fits`.
    pub(crate) fn confirmed(&self, fits: impl Fn(&Candidate) -> bool) -> Option<Policies> {
        let candidate = self.all().ok()?.iter().find(|candidate| fits(candidate))?;
        Some(candidate.clone().into_confirmed().policies)
    }
}

impl Candidate {
    /// This list once outside data has borne it out. Without app data a list is derived with no
    /// partners; since it fits, there were none.
    pub(crate) fn into_confirmed(mut self) -> Self {
        if self.rule != FeeRule::Published {
            self.policies.partners.get_or_insert(0);
        }
        self
    }
}

/// How many of the published policies are partners'. `None` if the app data cannot tell.
fn count_partners(published: &[Policy], granted: &[PartnerFee]) -> Option<usize> {
    // The fast path drops the policies that are not on volume, the partners' too.
    let count = if published.iter().all(|policy| matches!(policy, Policy::Volume { .. })) {
        granted.iter().filter(|fee| matches!(fee, PartnerFee::Volume { .. })).count()
    } else {
        granted.len()
    };
    (count <= published.len()).then_some(count)
}
