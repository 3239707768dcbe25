//! A wallet's newest trades, on the chain that is named or else where it has the most.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use alloy_primitives::Address;
use futures_util::future::join_all;

use super::auditor::{Auditor, Error, News, Plan, Selection};
use crate::audit::{Audit, Examined, Row, Scope, WalletTrades, wallet_trades};
use crate::certify::Verdict;
use crate::protocol::network::{Env, Network};
use crate::runs::fetching::Fetcher;
use crate::runs::machine::Run;
use crate::runs::pace::Access;
use crate::scan::Sighting;

/// What [`wallet`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct WalletAudit {
    /// The audit of one chain.
    pub audit: Audit,
    /// That chain.
    pub network: Network,
    /// The other chains on which the wallet has traded.
    pub elsewhere: Vec<Network>,
    /// Whether the limit left older trades out.
    pub has_more: bool,
}

/// Settlements that have passed. Give the same one to each run against the same endpoints, and a
/// higher limit fetches only the older trades.
#[derive(Clone, Default)]
pub struct Passed(Rc<RefCell<BTreeMap<WalletSettlement, Examined>>>);

/// A settlement on a chain, as one wallet sees it.
type WalletSettlement = (Network, Address, Sighting);

/// Audits the newest `limit` settlements that CoW's API lists for `owner`, a [`Scope::Owner`].
pub fn wallet(
    access: &Access,
    owner: Scope,
    network: Option<Network>,
    limit: usize,
    passed: &Passed,
) -> Run<News, Result<WalletAudit, Error>> {
    let access = access.clone();
    let passed = passed.clone();
    Run::new(|context| async move {
        let fetcher = Fetcher::new(&context, &access.sources, access.time_limit);
        let listing = context.unless_stopped(Listing::fetch(&fetcher, owner, network, limit));
        let mut listing = listing.await.ok_or(Error::Stopped)??;
        let (network, trades) = listing.take_busiest().ok_or_else(|| listing.nothing(network))?;
        let mut selection = Selection::merge(BTreeSet::new(), trades, limit);
        selection.gaps.extend(
            listing
                .silent_names()
                .map(|names| format!("Any trades on {names}, for which the API gave no answer.")),
        );
        let has_more = selection.limited_to.is_some();

        let auditor = Auditor::new(context, &access, Plan::new(network, Env::Prod, owner));
        let mut audit = Audit::new(network, owner, None);
        auditor.examine_all(selection, |seen| passed.or_examine(&auditor, seen), &mut audit).await;
        let elsewhere = listing.traded.iter().map(|(other, _)| *other).collect();
        Ok(WalletAudit { audit, network, elsewhere, has_more })
    })
}

impl Passed {
    async fn or_examine(&self, auditor: &Auditor, seen: Sighting) -> Examined {
        let key = auditor.plan.scope.wallet().map(|wallet| (auditor.plan.network, wallet, seen));
        if let Some(known) = key.and_then(|key| self.0.borrow().get(&key).cloned()) {
            return known;
        }
        let examined = auditor.fetcher.run(auditor.examination(seen)).await;
        if examined.row().and_then(Row::verdict) == Some(Verdict::Pass) {
            self.0.borrow_mut().extend(key.map(|key| (key, examined.clone())));
        }
        examined
    }
}

/// What the API lists for a wallet on each chain that was asked.
struct Listing {
    traded: Vec<(Network, WalletTrades)>,
    /// The chains for which it gave no answer.
    silent: Vec<Network>,
}

impl Listing {
    /// It is an error only if no chain answers.
    async fn fetch(
        fetcher: &Fetcher<News>,
        owner: Scope,
        only: Option<Network>,
        limit: usize,
    ) -> Result<Self, Error> {
        let networks = only.map_or_else(|| Network::ALL.to_vec(), |only| vec![only]);
        let ask = |network: &Network| {
            fetcher.run(wallet_trades(&fetcher.sources, *network, Env::Prod, owner, None, limit))
        };
        let answers = join_all(networks.iter().map(ask)).await;
        let mut listing = Self { traded: Vec::new(), silent: Vec::new() };
        for (network, answer) in networks.iter().zip(answers) {
            match answer {
                Ok(trades) if trades.found.is_empty() && trades.gaps.is_empty() => {}
                Ok(trades) => listing.traded.push((*network, trades)),
                Err(error) if listing.silent.len() + 1 == networks.len() => {
                    return Err(Error::Unlisted(error));
                }
                Err(_) => listing.silent.push(*network),
            }
        }
        Ok(listing)
    }

    /// Takes out the chain with the most trades, and of equals the first.
    fn take_busiest(&mut self) -> Option<(Network, WalletTrades)> {
        let chains = self.traded.iter().enumerate().rev();
        let (index, _) = chains.max_by_key(|(_, (_, trades))| trades.found.len())?;
        Some(self.traded.remove(index))
    }

    fn silent_names(&self) -> Option<String> {
        let names: Vec<_> = self.silent.iter().map(|network| network.title()).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    fn nothing(&self, only: Option<Network>) -> Error {
        Error::NoTrades(match (only, self.silent_names()) {
            (Some(network), _) => network.title().to_owned(),
            (None, None) => "any supported chain".to_owned(),
            (None, Some(names)) => format!("the chains that answered ({names} did not)"),
        })
    }
}
