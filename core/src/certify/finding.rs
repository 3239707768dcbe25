//! What one check concludes.

use std::fmt;

use serde::{Serialize, Serializer};

use super::data::FindingData;

/// The outcome of a check, from the mildest to the gravest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, serde::Deserialize,
)]
#[serde(rename_all = "UPPERCASE")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Verdict {
    /// It was checked and holds.
    Pass,
    /// Context, or nothing to check. A whole certificate is never this.
    Info,
    /// The data is missing, malformed or in conflict. It accuses nobody.
    Uncertain,
    /// Public data proves that a rule was broken.
    Violation,
}

impl Verdict {
    /// A certificate's verdict: the gravest among its checks, of which INFO ones do not count.
    pub(crate) fn overall(checks: impl Iterator<Item = Self>) -> Self {
        checks.filter(|verdict| *verdict != Self::Info).max().unwrap_or(Self::Uncertain)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "PASS",
            Self::Info => "INFO",
            Self::Uncertain => "UNCERTAIN",
            Self::Violation => "VIOLATION",
        })
    }
}

/// What a finding rests on, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Basis {
    /// Recomputed here, or checked against a hash or signature.
    Recomputed,
    /// Read from a node.
    Chain,
    /// Reported by CoW's API.
    Api,
}

/// One question that a certificate answers. `docs/checks.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema, serde::Deserialize))]
#[cfg_attr(feature = "schemas", schemars(inline, with = "String"))]
pub(crate) enum Check {
    Shape,
    Binding,
    Winner,
    Fidelity,
    Limits,
    Surplus,
    Timeliness,
    Competition,
    Execution,
    Authorization,
    Ledger,
    Delivery,
    Authenticity,
    Interactions,
    Price,
    Buffer,
    Signatures,
    Score,
    Hooks,
    Selection,
    Finality,
    BestPrice,
}

impl Check {
    /// Its name in JSON. C0 to C15 are those of cow-certify.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Shape => "C0.settlement-shape",
            Self::Binding => "C1.auction-binding",
            Self::Winner => "C2.winner-legitimacy",
            Self::Fidelity => "C3.solution-fidelity",
            Self::Limits => "C4.limit-compliance",
            Self::Surplus => "C5.surplus-delivered",
            Self::Timeliness => "C6.timeliness",
            Self::Competition => "C7.competition-context",
            Self::Execution => "C8.execution-status",
            Self::Authorization => "C9.solver-authorization",
            Self::Ledger => "C10.order-ledger",
            Self::Delivery => "C11.receiver-delivery",
            Self::Authenticity => "C12.order-authenticity",
            Self::Interactions => "C13.interactions",
            Self::Price => "C14.price-vs-mid",
            Self::Buffer => "C15.settlement-buffer",
            Self::Signatures => "C16.signatures",
            Self::Score => "C17.score",
            Self::Hooks => "C18.hooks",
            Self::Selection => "C19.winner-selection",
            Self::Finality => "C20.finality",
            Self::BestPrice => "C21.best-price",
        }
    }

    fn basis(self) -> &'static [Basis] {
        use Basis::{Api, Chain, Recomputed};
        match self {
            Self::Shape | Self::Execution | Self::Authorization | Self::Buffer | Self::Finality => {
                &[Chain]
            }
            Self::Ledger | Self::Delivery | Self::Interactions => &[Chain],
            Self::Binding | Self::Winner | Self::Fidelity | Self::Timeliness | Self::Price => {
                &[Chain, Api]
            }
            Self::Limits | Self::Signatures | Self::Hooks => &[Recomputed, Chain],
            Self::Surplus | Self::Authenticity | Self::Score | Self::Selection => {
                &[Recomputed, Api]
            }
            Self::BestPrice => &[Chain, Api],
            Self::Competition => &[Api],
        }
    }

    pub(crate) fn finds(self, verdict: Verdict, detail: impl Into<String>) -> Finding {
        Finding { check: self, verdict, detail: detail.into(), data: None, rests_on: self.basis() }
    }

    pub(crate) fn pass(self, detail: impl Into<String>) -> Finding {
        self.finds(Verdict::Pass, detail)
    }

    pub(crate) fn info(self, detail: impl Into<String>) -> Finding {
        self.finds(Verdict::Info, detail)
    }

    pub(crate) fn uncertain(self, detail: impl Into<String>) -> Finding {
        self.finds(Verdict::Uncertain, detail)
    }

    pub(crate) fn violation(self, detail: impl Into<String>) -> Finding {
        self.finds(Verdict::Violation, detail)
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

/// One check's verdict, with the reason in words and the figures behind it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(transform = crate::schemas::split_by_check))]
pub struct Finding {
    pub(crate) check: Check,
    pub(crate) verdict: Verdict,
    pub(crate) detail: String,
    #[serde(flatten)]
    pub(crate) data: Option<FindingData>,
    pub(crate) rests_on: &'static [Basis],
}

impl Finding {
    /// Attaches the figures.
    pub(crate) fn with(self, data: FindingData) -> Self {
        Self { data: Some(data), ..self }
    }

    /// Adds a sentence to the detail.
    pub(crate) fn noting(mut self, sentence: &str) -> Self {
        self.detail = format!("{} {sentence}", self.detail);
        self
    }

    /// One finding for several settlements: the gravest, with every distinct detail of that gravity.
    pub(crate) fn gravest(findings: impl IntoIterator<Item = Self>) -> Option<Self> {
        findings.into_iter().reduce(|kept, next| match next.verdict.cmp(&kept.verdict) {
            std::cmp::Ordering::Greater => next,
            std::cmp::Ordering::Equal if !kept.detail.contains(&next.detail) => {
                kept.noting(&next.detail)
            }
            _ => kept,
        })
    }
}
