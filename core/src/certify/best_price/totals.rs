//! The best-price checks of many trades, added up.

use alloy_primitives::{B256, I256};
use serde::{Deserialize, Serialize};

use super::price_check::{PriceCheck, PriceOutcome};
use crate::facts::dollars::Usd;
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::text::Decimal;

/// The most open claims that are listed. The sums cover all.
const CLAIMS_LISTED: usize = 100;

/// How many trades had each outcome against the baseline pools, and what that comes to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct PriceTotals {
    pub(crate) meets: usize,
    pub(crate) below: usize,
    pub(crate) uncertain: usize,
    pub(crate) not_checked: usize,
    /// The gaps of the trades that are below the baseline and can still be claimed.
    pub(crate) claimable: GapSum,
    /// The gaps of those whose three months have passed.
    pub(crate) expired: GapSum,
    /// How much better than the baseline the trades that meet it did, net of those a little worse.
    pub(crate) gained: GapSum,
    /// The open claims that lapse first, at most 100.
    pub(crate) claims: Vec<OpenClaim>,
    /// Why the first trade that was not checked was not.
    pub(crate) not_checked_because: Option<String>,
}

/// A sum over some trades, in each token and in dollars.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct GapSum {
    pub(crate) trades: usize,
    pub(crate) tokens: Vec<TokenGap>,
    /// Null if no trade has a value in dollars, or if the sum has overflowed.
    pub(crate) usd: Option<Usd>,
    /// How many trades `usd` covers.
    pub(crate) usd_trades: usize,
}

/// The part of a sum that is in one token.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TokenGap {
    pub(crate) network: Network,
    pub(crate) token: Token,
    /// Null if it has overflowed.
    pub(crate) atoms: Option<Decimal<I256>>,
}

/// A trade that is below the baseline, and can still be claimed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OpenClaim {
    pub(crate) tx_hash: B256,
    pub(crate) order_uid: OrderUid,
    #[serde(flatten)]
    pub(crate) gap: TokenGap,
    pub(crate) usd: Option<Usd>,
    pub(crate) claim_by: Option<String>,
}

impl GapSum {
    fn of_one(gap: TokenGap, usd: Option<Usd>) -> Self {
        Self { trades: 1, tokens: vec![gap], usd, usd_trades: usize::from(usd.is_some()) }
    }

    fn absorb(&mut self, other: &Self) {
        self.usd = match (self.usd_trades, other.usd_trades) {
            (_, 0) => self.usd,
            (0, _) => other.usd,
            _ => self.usd.zip(other.usd).and_then(|(own, more)| own.checked_add(more)),
        };
        self.trades += other.trades;
        self.usd_trades += other.usd_trades;
        for more in &other.tokens {
            let is_same = |own: &&mut TokenGap| {
                own.network == more.network && own.token.address == more.token.address
            };
            match self.tokens.iter_mut().find(is_same) {
                Some(own) => {
                    own.atoms = own
                        .atoms
                        .zip(more.atoms)
                        .and_then(|(a, b)| a.0.checked_add(b.0))
                        .map(Decimal)
                }
                None => self.tokens.push(more.clone()),
            }
        }
    }
}

impl PriceTotals {
    /// Counts one trade of the transaction `tx_hash`, whose gap is in `token`.
    pub(crate) fn add(
        &mut self,
        network: Network,
        tx_hash: B256,
        token: Option<&Token>,
        check: &PriceCheck,
    ) {
        let gap = |atoms| Some(TokenGap { network, token: token?.clone(), atoms });
        let mut one = Self::default();
        match (check.outcome, gap(check.gap_atoms)) {
            (PriceOutcome::Meets, Some(gap)) => {
                let atoms = gap.atoms.and_then(|atoms| atoms.0.checked_neg()).map(Decimal);
                one.meets = 1;
                one.gained =
                    GapSum::of_one(TokenGap { atoms, ..gap }, check.gap_usd.map(Usd::negated));
            }
            (PriceOutcome::Below, Some(gap)) if check.claim_expired => {
                one.below = 1;
                one.expired = GapSum::of_one(gap, check.gap_usd);
            }
            (PriceOutcome::Below, Some(gap)) => {
                one.below = 1;
                one.claimable = GapSum::of_one(gap.clone(), check.gap_usd);
                let claim_by = check.claim_by.clone();
                one.claims.push(OpenClaim {
                    tx_hash,
                    order_uid: check.uid,
                    gap,
                    usd: check.gap_usd,
                    claim_by,
                });
            }
            (PriceOutcome::Uncertain, _) => one.uncertain = 1,
            _ => {
                one.not_checked = 1;
                one.not_checked_because.clone_from(&check.reason);
            }
        }
        self.absorb(&one);
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.meets += other.meets;
        self.below += other.below;
        self.uncertain += other.uncertain;
        self.not_checked += other.not_checked;
        self.claimable.absorb(&other.claimable);
        self.expired.absorb(&other.expired);
        self.gained.absorb(&other.gained);
        self.claims.extend_from_slice(&other.claims);
        self.claims.sort_by(|a, b| a.claim_by.cmp(&b.claim_by));
        self.claims.truncate(CLAIMS_LISTED);
        if self.not_checked_because.is_none() {
            self.not_checked_because.clone_from(&other.not_checked_because);
        }
    }

    pub(crate) fn trades(&self) -> usize {
        self.meets + self.below + self.uncertain + self.not_checked
    }
}
