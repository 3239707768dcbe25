//! The audit as data. Text and HTML derive from it.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, I256};
use serde::Serialize;

use super::Verdict;
use crate::facts::fate::FateKind;
use crate::facts::penalty_cap::CapSource;
use crate::facts::policies::PolicySource;
use crate::fetch::evidence::Citation;
use crate::fetch::tokens::Token;
use crate::protocol::order::Kind;
use crate::text::Decimal;
use crate::{Env, Network, OrderUid};

/// The audit of one auction. In its JSON, amounts are decimal strings.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Report {
    pub(super) schema_version: &'static str,
    #[cfg_attr(feature = "schemas", schemars(extend("const" = "auction_audit")))]
    pub(super) kind: &'static str,
    pub(super) tool_version: &'static str,
    pub(crate) subject: AuctionSubject,
    pub(crate) overall: Verdict,
    pub(crate) summary: BidCounts,
    pub(crate) selection: Selection,
    /// From first place to last.
    pub(crate) bids: Vec<Bid>,
    pub(crate) rewards: Vec<Reward>,
    /// What the nodes did instead of answering, if any is set and none answered.
    pub(crate) node_fault: Option<String>,
    pub(crate) not_verifiable: Vec<String>,
    pub(crate) evidence: Vec<Citation>,
    pub(super) disclaimer: &'static str,
    pub(crate) reproduce: String,
    pub(crate) generated_at: String,
    /// The address that the user named as their own.
    pub(crate) self_address: Option<Address>,
    /// The names of the bidders that have one. They serve display only.
    pub(crate) solver_names: BTreeMap<Address, String>,
}

impl Report {
    /// The same report, which calls solvers by these names and marks the bids of `own`.
    pub fn with_names(self, names: &crate::SolverNames, own: Option<Address>) -> Self {
        let bidders = self.bids.iter().filter_map(|bid| bid.solver);
        let solver_names = bidders.filter_map(|it| Some((it, names.get(it)?.to_owned()))).collect();
        Self { solver_names, self_address: own, ..self }
    }

    /// Whether the record follows from the rules. A win that landed late does not change it.
    pub fn overall(&self) -> Verdict {
        self.overall
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct AuctionSubject {
    pub(crate) network: Network,
    pub(crate) chain_id: u64,
    pub(crate) env: Env,
    pub(crate) auction_id: Option<String>,
    pub(crate) start_block: Option<u64>,
    pub(crate) deadline_block: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct BidCounts {
    pub(crate) bids: usize,
    pub(crate) winners: usize,
    pub(crate) filtered: usize,
    pub(crate) scores_reproduced: usize,
    pub(crate) late: usize,
    pub(crate) never_landed: usize,
}

impl BidCounts {
    pub(super) fn of(bids: &[Bid]) -> Self {
        let count = |test: &dyn Fn(&Bid) -> bool| bids.iter().filter(|bid| test(bid)).count();
        let landed = |status| {
            count(&|bid| bid.landing.as_ref().is_some_and(|landing| landing.status == status))
        };
        Self {
            bids: bids.len(),
            winners: count(&|bid| bid.outcome == Outcome::Won),
            filtered: count(&|bid| bid.outcome == Outcome::Filtered),
            scores_reproduced: count(&|bid| bid.score_check == ScoreCheck::Reproduced),
            late: landed(LandingStatus::Late),
            never_landed: landed(LandingStatus::Never),
        }
    }
}

/// The replay of the fairness filter, the winners and the reference scores.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Selection {
    pub(crate) verdict: Verdict,
    /// The rule that the record fits; null if it fits none.
    pub(crate) rule: Option<&'static str>,
    pub(crate) detail: String,
    pub(crate) discrepancies: Vec<String>,
}

/// As recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Outcome {
    Won,
    Lost,
    Filtered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum ScoreCheck {
    Reproduced,
    /// Another score, but the policies or the arithmetic in force may not be those that were tried.
    Unconfirmed,
    Differs,
    NotComputable,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Bid {
    pub(crate) rank: Option<u64>,
    pub(crate) solver: Option<Address>,
    pub(crate) outcome: Outcome,
    pub(crate) reason: String,
    pub(crate) reported_score: Option<Decimal>,
    pub(crate) recomputed_score: Option<Decimal>,
    pub(crate) score_lower_bound: Option<Decimal>,
    pub(crate) score_check: ScoreCheck,
    pub(crate) score_detail: String,
    /// The fees and the arithmetic that reproduce the score, in words.
    pub(crate) score_rule: Option<String>,
    pub(crate) policy_source: PolicySource,
    /// For a winner.
    pub(crate) landing: Option<LandingReport>,
    pub(crate) orders: Vec<BidOrder>,
}

/// The surplus and the fees are in atoms of the surplus token, and the score is in wei.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct BidOrder {
    pub(crate) uid: Option<OrderUid>,
    pub(crate) kind: Option<Kind>,
    pub(crate) sell_token: Option<Token>,
    pub(crate) buy_token: Option<Token>,
    pub(crate) sell_amount: Option<Decimal>,
    pub(crate) buy_amount: Option<Decimal>,
    /// False for liquidity that the solver brought.
    pub(crate) scores: Option<bool>,
    pub(crate) surplus: Option<Decimal>,
    /// The protocol's and the partners' together.
    pub(crate) fees: Option<Decimal>,
    pub(crate) protocol_fee: Option<Decimal>,
    pub(crate) partner_fee: Option<Decimal>,
    pub(crate) score: Option<Decimal>,
    pub(crate) policy_source: Option<PolicySource>,
    pub(crate) not_computable: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum LandingStatus {
    OnTime,
    Late,
    Never,
    Unknown,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct LandingReport {
    /// `never` for any win that was not settled as bid.
    pub(crate) status: LandingStatus,
    pub(crate) fate: FateKind,
    pub(crate) tx_hash: Option<B256>,
    pub(crate) block: Option<u64>,
    /// Who sent the transaction, if it was not the winner.
    pub(crate) settled_by: Option<Address>,
    pub(crate) reverted: Vec<FailedAttemptReport>,
    pub(crate) detail: String,
}

/// A settlement that reverted.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct FailedAttemptReport {
    pub(crate) tx_hash: B256,
    pub(crate) block: Option<u64>,
    pub(crate) reason: Option<String>,
}

/// One winning solver's reward, in wei. A negative one is a penalty.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Reward {
    pub(crate) solver: Address,
    /// Always true: CoW may correct a price or exclude the auction afterwards.
    #[cfg_attr(feature = "schemas", schemars(extend("const" = true)))]
    pub(crate) estimate: bool,
    pub(crate) reward: Option<Decimal<I256>>,
    pub(crate) uncapped_reward: Option<Decimal<I256>>,
    pub(crate) winning_total: Option<Decimal>,
    pub(crate) reference_score: Option<Decimal>,
    pub(crate) missed_score: Option<Decimal>,
    pub(crate) protocol_fees: Option<Decimal>,
    /// For a penalty: the most that it could be, and where that figure comes from.
    pub(crate) penalty_cap: Option<Decimal>,
    pub(crate) penalty_cap_source: Option<CapSource>,
    pub(crate) detail: String,
}
