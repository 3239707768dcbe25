//! A statement: the audits of several chains as one, with totals in dollars and a ledger.

pub(crate) mod figures;
pub(crate) mod sums;

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use self::figures::Figures;
use super::event::FORMAT_VERSION;
use super::expired::ExpiredOrder;
use super::ledger::{Fill, Layout};
use super::row::{Row, TradeRow};
use super::{Audit, Examined, Parties, PartnerCut, Scope, Tally, Wallet, table};
use crate::certify::Verdict;
use crate::protocol::network::{Env, Network};
use crate::scan::Blocks;
use crate::text::utc;

/// The newest rows that a wallet's or a partner's statement keeps of each chain, for its HTML.
pub(crate) const ROWS_SHOWN: usize = 200;

/// What was asked for, beyond each chain's own part.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "StatementTerms"))]
pub(crate) struct Terms {
    pub(crate) env: Env,
    pub(crate) wallets: Vec<Wallet>,
    /// In a partner's audit, CoW's share in basis points.
    pub(crate) partner_cut: Option<PartnerCut>,
    /// A sentence for each chain or wallet that was asked for and is in no figure.
    pub(crate) left_out: Vec<String>,
    /// Whether each price was compared with public pools.
    #[serde(default)]
    pub(crate) compares_pools: bool,
}

/// What was searched on one chain, and how far that went.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "ChainCoverage"))]
pub(crate) struct Coverage {
    pub(crate) network: Network,
    pub(crate) scope: Scope,
    /// Further addresses of the same kind as that of `scope`.
    pub(crate) others: Vec<Address>,
    /// The blocks whose logs were scanned, if any were.
    pub(crate) blocks: Option<Blocks>,
    #[serde(flatten)]
    pub(crate) period: ChainPeriod,
    /// A sentence for each thing that was meant to be covered and was not.
    gaps: Vec<String>,
    /// The wallets whose trades the API did not list at all.
    unlisted_wallets: Vec<Address>,
    /// Blocks that only one of several nodes called empty.
    unconfirmed: Vec<Blocks>,
    /// Set if all but the newest so many settlements were left out on purpose.
    pub(crate) limit: Option<usize>,
}

/// The period by one chain's clock, and the orders that ran out in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ChainPeriod {
    /// Its first moment, in seconds since 1970. Null is from the beginning.
    pub(crate) since: Option<u64>,
    /// The first moment after it, which is at most a second after the chain's newest block.
    pub(crate) until: Option<u64>,
    /// It was asked to end later than the chain's newest block.
    pub(crate) is_running: bool,
    /// The wallets' orders that expired unfilled in it, as the API lists them.
    pub(crate) expired: Vec<ExpiredOrder>,
    /// Why that list may lack some.
    pub(crate) expired_unknown: Option<String>,
}

/// One chain's part of a statement.
#[derive(Clone, Debug)]
pub(crate) struct ChainAudit {
    pub(crate) audit: Audit,
    pub(crate) period: ChainPeriod,
}

impl ChainAudit {
    pub(crate) fn coverage(&self) -> Coverage {
        let audit = &self.audit;
        Coverage {
            network: audit.network,
            scope: audit.scope,
            others: audit.parties.others().to_vec(),
            blocks: audit.blocks,
            period: self.period.clone(),
            gaps: audit.gaps.clone(),
            unlisted_wallets: audit.unlisted_wallets.clone(),
            unconfirmed: audit.unconfirmed.clone(),
            limit: audit.limit,
        }
    }

    /// What makes it incomplete, each as a sentence.
    pub(crate) fn gaps(&self) -> &[String] {
        &self.audit.gaps
    }
}

/// A chain's part as it is before any settlement has been added.
impl From<Coverage> for ChainAudit {
    fn from(it: Coverage) -> Self {
        let empty = Audit::among(it.network, Parties::new(it.scope, &it.others), it.blocks);
        let Coverage { gaps, unlisted_wallets, unconfirmed, limit, period, .. } = it;
        let audit = Audit { gaps, unlisted_wallets, unconfirmed, limit, ..empty };
        Self { audit, period }
    }
}

/// The trades of some wallets, a partner or a solver, over chains and dates. It serializes as the
/// summary that ends an audit's JSON Lines.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(with = "Summary<'static>"))]
pub struct Statement {
    pub(crate) terms: Terms,
    pub(crate) chains: Vec<ChainAudit>,
    pub(crate) figures: Figures,
}

impl Statement {
    /// Unless `keeps_rows`, its memory does not grow with a wallet's or a partner's trades.
    pub(crate) fn new(terms: Terms, mut chains: Vec<ChainAudit>, keeps_rows: bool) -> Self {
        let mut figures = Figures::default();
        for ChainAudit { audit, .. } in &mut chains {
            if !keeps_rows && matches!(audit.scope, Scope::Owner(_) | Scope::Partner(_)) {
                audit.rows_kept = ROWS_SHOWN;
            }
            figures.by_network.entry(audit.network).or_default();
            for wallet in
                audit.parties.wallets().iter().filter(|it| !audit.unlisted_wallets.contains(it))
            {
                figures.by_wallet.entry(*wallet).or_default();
            }
        }
        Self { terms, chains, figures }
    }

    fn layout(&self) -> Layout {
        Layout {
            has_partner: self.terms.partner_cut.is_some(),
            has_best_price: self.terms.compares_pools,
        }
    }

    /// The ledger's first line.
    pub(crate) fn ledger_header(&self) -> String {
        self.layout().header()
    }

    /// Takes in a transaction of `network`, and gives its lines of the ledger.
    pub(crate) fn add(&mut self, network: Network, examined: Examined) -> Vec<String> {
        let layout = self.layout();
        let Some(chain) = self.chains.iter_mut().find(|it| it.audit.network == network) else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        if let Some(row) = examined.row() {
            self.figures.add_settlement(row);
            for fill in self.terms.fills(&chain.audit.parties, row) {
                self.figures.add_fill(&fill);
                lines.push(layout.line(&fill));
            }
        }
        chain.audit.add(examined);
        lines
    }

    /// The audit of each chain that could be searched. That of a wallet or a partner holds only its
    /// newest 200 rows, unless the plan kept them all.
    pub fn audits(&self) -> impl Iterator<Item = &Audit> {
        self.chains.iter().map(|chain| &chain.audit)
    }

    /// The counts and totals of all chains together.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.audits().for_each(|audit| tally.absorb(audit.tally()));
        tally
    }

    /// The settlements with this overall verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.audits().map(|audit| audit.tally().count(verdict)).sum()
    }

    /// Whether all that was asked for could be looked at.
    pub fn is_complete(&self) -> bool {
        self.terms.left_out.is_empty() && self.audits().all(Audit::is_complete)
    }

    /// The cells of a CSV with a line for each settlement that it has kept.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        table::of_audits(self.audits().collect())
    }

    /// Each chain's notes. One that not every chain has begins with its chain's name.
    pub(crate) fn not_covered(&self) -> Vec<String> {
        let of_chains: Vec<_> = self.audits().map(|it| (it.network, it.not_covered())).collect();
        let mut notes = self.terms.left_out.clone();
        for (network, own) in &of_chains {
            for note in own {
                let is_count = note.starts_with(|c: char| c.is_ascii_digit());
                let is_common = of_chains.iter().all(|(_, other)| other.contains(note));
                if of_chains.len() > 1 && (is_count || !is_common) {
                    notes.push(format!("{}: {note}", network.title()));
                } else if !notes.contains(note) {
                    notes.push(note.clone());
                }
            }
        }
        notes
    }

    /// The first moment that any chain covers, and the first that none does.
    pub(crate) fn period(&self) -> (Option<u64>, Option<u64>) {
        let periods = || self.chains.iter().map(|chain| &chain.period);
        (periods().map(|it| it.since).min().flatten(), periods().filter_map(|it| it.until).max())
    }
}

impl Terms {
    pub(crate) fn label(&self, wallet: Address) -> Option<&str> {
        self.wallets.iter().filter(|it| it.address == wallet).find_map(Wallet::label)
    }

    /// A row's lines of the ledger. A settlement that could not be read has one without amounts.
    fn fills<'a>(&'a self, parties: &Parties, row: &'a Row) -> Vec<Fill<'a>> {
        let wallets = parties.wallets();
        let fill = |trade: Option<&'a TradeRow>| {
            let wallet = match (trade, wallets) {
                (Some(trade), []) => trade.trader,
                (Some(trade), _) => wallets.iter().copied().find(|wallet| trade.is_of(*wallet)),
                (None, [only]) => Some(*only),
                (None, _) => None,
            };
            let gross = trade.zip(parties.partner()).and_then(|(it, to)| it.worth.paid_to(to));
            let partner =
                gross.zip(self.partner_cut).map(|(gross, cut)| [gross, cut.leaves(gross)]);
            Fill { row, trade, wallet, label: wallet.and_then(|it| self.label(it)), partner }
        };
        if row.trades.is_empty() && row.error.is_some() {
            return vec![fill(None)];
        }
        row.trades.iter().map(Some).map(fill).collect()
    }
}

/// The summary of an audit, with the figures of its statement.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "StatementSummary"))]
#[serde(untagged)]
enum Summary<'a> {
    /// One chain was asked for.
    One {
        #[serde(flatten)]
        audit: &'a Audit,
        statement: Part<'a>,
    },
    /// Several were.
    Several {
        #[cfg_attr(feature = "schemas", schemars(extend("const" = "summary")))]
        kind: &'static str,
        audit_version: u32,
        tool_version: &'static str,
        complete: bool,
        #[serde(flatten)]
        tally: Box<Tally>,
        not_covered: Vec<String>,
        /// The summary of each chain that could be searched.
        chains: Vec<&'a Audit>,
        statement: Part<'a>,
    },
}

/// A statement's own figures. Dollars are decimal strings.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "StatementPart"))]
struct Part<'a> {
    since: Option<String>,
    until: Option<String>,
    #[serde(flatten)]
    terms: &'a Terms,
    #[serde(flatten)]
    figures: &'a Figures,
    /// The wallets' orders that expired unfilled, for each chain whose API listed them all.
    expired: BTreeMap<Network, &'a [ExpiredOrder]>,
}

impl Serialize for Statement {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (since, until) = self.period();
        let listed = self.chains.iter().filter(|chain| {
            chain.period.expired_unknown.is_none() && !chain.audit.parties.wallets().is_empty()
        });
        let statement = Part {
            since: since.map(utc),
            until: until.map(utc),
            terms: &self.terms,
            figures: &self.figures,
            expired: listed.map(|it| (it.audit.network, it.period.expired.as_slice())).collect(),
        };
        match self.chains.as_slice() {
            [only] if self.terms.left_out.is_empty() => {
                Summary::One { audit: &only.audit, statement }
            }
            _ => Summary::Several {
                kind: "summary",
                audit_version: FORMAT_VERSION,
                tool_version: crate::VERSION,
                complete: self.is_complete(),
                tally: self.tally().into(),
                not_covered: self.not_covered(),
                chains: self.audits().collect(),
                statement,
            },
        }
        .serialize(serializer)
    }
}
