//! The sentences of a replay, which JSON, text and HTML share.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::order::{Finding, Regime, Replayed};
use super::settings::Factor;
use super::{Report, Verdict};
use crate::protocol::network::Network;
use crate::text::amount::dollars;
use crate::text::{count, short};

impl Regime {
    /// How a cap came about. It completes "the cap is …".
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::VolumeFactor => "a share of the volume",
            Self::AbsoluteBound => "the dollar limit",
            Self::NoPriceFallback => "the dollar limit, for lack of a price",
            Self::CorrelatedOverride => "the lower share for correlated tokens",
        }
    }
}

/// How many orders have a verdict, as in `2 have no published cap`.
fn having((verdict, orders): (&Verdict, &usize)) -> String {
    let (one, several) = match verdict {
        Verdict::Match => ("matches", "match"),
        Verdict::NoPublishedCap => ("has no published cap", "have no published cap"),
        Verdict::NotComputable => ("cannot be computed", "cannot be computed"),
        Verdict::Difference => ("differs", "differ"),
    };
    format!("{orders} {}", if *orders == 1 { one } else { several })
}

impl Report {
    pub(crate) fn title(&self) -> String {
        format!(
            "Penalty caps of {} {} auction {}",
            self.config.network.title(),
            self.env,
            self.auction_name()
        )
    }

    pub(crate) fn assumptions(&self) -> String {
        let config = &self.config;
        format!(
            "{} bps by default, {} bps for correlated pairs, at most {} through {}, {} declared",
            config.default.bps(),
            config.correlated.bps(),
            dollars(config.usd),
            short(config.reference.token),
            count(config.overrides.len(), "override set"),
        )
    }

    pub(crate) fn headline(&self) -> String {
        let summary = &self.summary;
        let matches = summary.verdicts.get(&Verdict::Match).copied().unwrap_or(0);
        match summary.orders {
            0 => "The auction has no orders.".to_owned(),
            all if all == matches => {
                format!("{matches} of {} replayed to the wei.", count(all, "cap"))
            }
            all => {
                let parts: Vec<_> = summary.verdicts.iter().rev().map(having).collect();
                format!("Of {}, {}.", count(all, "order"), parts.join(", "))
            }
        }
    }

    pub(crate) fn regimes(&self) -> String {
        let counted = |(regime, orders): (&Regime, &usize)| {
            format!("{} ({})", regime.in_words(), count(*orders, "order"))
        };
        let mut parts: Vec<_> = self.summary.regimes.iter().map(counted).collect();
        let inferred = self.summary.inferred_matches;
        parts.extend((inferred > 0).then(|| format!("{inferred} of these inferred")));
        parts.join("; ")
    }

    /// What a reader should know before trusting the verdict, or can do about it.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let flagged = |(flag, orders): (&super::order::Flag, &usize)| {
            format!("{} with {}", count(*orders, "order"), flag.meaning())
        };
        let mut warnings: Vec<String> = self.summary.flags.iter().map(flagged).collect();
        let asked = self.config.network;
        let by_tokens = Network::of_tokens(|token| self.tokens.0.contains_key(&token));
        warnings.extend(by_tokens.filter(|found| *found != asked).map(|found| {
            format!("the body's tokens are those of {found}, but it was replayed by the rules of {asked}; name the network {found}")
        }));
        let likeliest = self.summary.implied_ppm.iter().max_by_key(|(_, orders)| **orders);
        warnings.extend(likeliest.map(|(ppm, orders)| {
            let bps = Factor(*ppm).bps();
            let explained = count(*orders, "difference");
            format!("a factor of {bps} bps ({ppm} ppm) would explain {explained}; if the factor was retuned, declare it in the settings")
        }));
        warnings.extend(self.reference.skipped.iter().map(|skipped| {
            format!("the lookback skipped auction {}: {}", skipped.auction_id, skipped.reason)
        }));
        warnings
    }

    /// Orders with their 1-based positions: problems first, then doubts, each in the body's order.
    pub(crate) fn worst_first(&self) -> Vec<(usize, &Replayed)> {
        let mut orders: Vec<_> = (1..).zip(&self.judgement.orders).collect();
        orders.sort_by_key(|(_, order)| Reverse((order.verdict(), !order.flags.is_empty())));
        orders
    }

    /// Whether the detail says more than that the stated rule held.
    pub(crate) fn needs_explaining(&self, order: &Replayed) -> bool {
        order.finding != Finding::Stated || self.reference.bound.is_none()
    }

    pub(crate) fn detail(&self, order: &Replayed) -> Cow<'static, str> {
        let doubts = order.flags.iter().map(|flag| format!("; doubtful: {}", flag.meaning()));
        doubts.fold(self.finding(order), |detail, doubt| detail + Cow::Owned(doubt))
    }

    fn finding(&self, order: &Replayed) -> Cow<'static, str> {
        let is_bound_known = self.reference.bound.is_some();
        Cow::Borrowed(match order.finding {
            Finding::Unreadable(reason) => reason,
            Finding::NoCap => "the body publishes no cap for this order",
            Finding::Stated => match order.regime() {
                Some(Regime::AbsoluteBound) => "the cap is the dollar bound",
                Some(Regime::NoPriceFallback) => {
                    "the order cannot be valued, so its cap is the dollar bound"
                }
                _ if is_bound_known => "the cap is the volume times the factor",
                _ => {
                    "the cap is the volume times the factor, but the bound is unknown: the body does not price the reference token"
                }
            },
            Finding::Correlated => {
                "the correlated factor gives this cap; the correlated sets are private, so that this pair is in one is inferred"
            }
            Finding::RetainedBound => {
                "the cap is the bound at an earlier auction's reference price; that the autopilot still held that price is inferred"
            }
            Finding::OtherBound => {
                "the cap is the bound through another dollar token; that this token is the autopilot's reference is inferred"
            }
            Finding::NoPrices => "the body prices neither this order nor the reference token",
            Finding::AboveFairBound => {
                "the factor gives this cap, but the body does not price the reference token, so the bound cannot be checked"
            }
            Finding::Differs => match order.implied_factor() {
                Some(factor) => {
                    return format!(
                        "the published cap implies {} bps ({} ppm)",
                        factor.bps(),
                        factor.0
                    )
                    .into();
                }
                None if is_bound_known => {
                    "neither a whole factor nor the bound gives the published cap"
                }
                None => {
                    "no whole factor gives the published cap; it may be the bound at a price that this body lacks, which a lookback can find"
                }
            },
        })
    }

    pub(crate) fn limits(&self) -> Vec<String> {
        let config = &self.config;
        let always = [
            "The autopilot's override sets and reference token are private. A match that rests on a guess at them is marked as inferred.",
            "The autopilot keeps its last reference price when a cycle has none, so the bound may rest on a price that is not in this body.",
            "The CIP's text values an order at its quote. The autopilot values the signed amount at the auction's prices and does not scale it to a partial fill; the replay does the same.",
        ];
        let assumed = format!(
            "The reference token on {} is assumed to be {:#x}.",
            config.network.title(),
            config.reference.token
        );
        let unverified = format!(
            "No earlier published cap has confirmed the factor of {} bps on {}.",
            config.default.bps(),
            config.network.title()
        );
        let strict = "Strict mode infers nothing, so a correlated pair that is not declared shows as a difference.";
        (always.map(str::to_owned).into_iter())
            .chain(config.is_reference_assumed.then_some(assumed))
            .chain((!config.is_default_verified).then_some(unverified))
            .chain(self.strict.then(|| strict.to_owned()))
            .collect()
    }

    pub(crate) fn reproduce(&self) -> String {
        let subject =
            if self.is_from_file { "--body FILE".to_owned() } else { self.auction_name() };
        let mut command = format!(
            "cowitness penalty-cap {subject} --network {} --env {}",
            self.config.network, self.env
        );
        let lookback = format!(" --retained-lookback {}", self.retained_lookback);
        let options = [
            (self.strict, " --strict"),
            (self.retained_lookback > 0, &lookback),
            (self.config.is_declared, " --config FILE"),
        ];
        command.extend(options.into_iter().filter(|(is_used, _)| *is_used).map(|(_, flag)| flag));
        command
    }
}
