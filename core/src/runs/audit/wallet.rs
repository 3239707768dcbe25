//! A wallet's newest trades, on the chain that is named or else where it has the most.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::pin;
use std::rc::Rc;

use alloy_primitives::Address;
use futures_util::StreamExt;
use futures_util::future::join_all;

use super::auditor::{Auditor, Error, News, Plan};
use super::cross_check::{CrossCheck, Source};
use crate::audit::{Audit, Event, Examined, Row, Scope, WalletTrades, wallet_trades};
use crate::certify::Verdict;
use crate::protocol::network::{Env, Network};
use crate::runs::fetching::Fetcher;
use crate::runs::machine::Run;
use crate::runs::pace::{Access, Progress};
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
        let auditor = Auditor::new(context, &access, Plan::new(network, Env::Prod, owner));
        let clock = auditor.unless_stopped(auditor.clock()).await??;

        let WalletTrades { mut found, has_more, gaps } = trades;
        let mut audit = Audit::new(network, owner, None);
        let silent = listing.silent_names();
        let silent =
            silent.map(|names| format!("Any trades on {names}, for which the API gave no answer."));
        gaps.into_iter().chain(silent).for_each(|gap| audit.add_gap(gap));
        found.reverse();
        let blocks = auditor.plan.listed_blocks(&found, clock);
        let mut cross_check = CrossCheck::new(Source::WalletList, blocks, &found);
        if has_more {
            audit.set_limit(limit);
            // The limit may have cut through the oldest block.
            cross_check.start_at(found.first().map_or(u64::MAX, |it| it.block.saturating_add(1)));
        }
        auditor.context.emit(News::Started).await;
        passed.examine_all(&auditor, found, &mut audit, &mut cross_check).await;
        let (left_out, gaps) = cross_check.finish(&auditor).await;
        if !left_out.is_empty() {
            passed.examine_all(&auditor, left_out, &mut audit, &mut cross_check).await;
        }
        gaps.into_iter().for_each(|gap| audit.add_gap(gap));
        let elsewhere = listing.traded.iter().map(|(other, _)| *other).collect();
        Ok(WalletAudit { audit, network, elsewhere, has_more })
    })
}

impl Passed {
    /// Adds each settlement to `audit`, until the host stops the run.
    async fn examine_all(
        &self,
        auditor: &Auditor,
        sightings: Vec<Sighting>,
        audit: &mut Audit,
        cross_check: &mut CrossCheck,
    ) {
        let context = &auditor.context;
        let total = sightings.len();
        let tell = |done| context.notify(News::Progress(Progress::settlements(done, total)));
        tell(0);
        let work = sightings.into_iter().map(|seen| self.or_examine(auditor, seen));
        let mut results = pin!(auditor.pace.in_order(context, work));
        let mut done = 0;
        while let Some(Some(examined)) = context.unless_stopped(results.next()).await {
            if let Some(row) = examined.row() {
                context.notify(News::Event(Event::settlement(row.clone()).into()));
            }
            cross_check.note(&examined);
            audit.add(examined);
            done += 1;
            tell(done);
        }
        if done < total {
            let left = total - done;
            audit.add_gap(format!(
                "The newest {left} of the settlements found, since the run was interrupted."
            ));
        }
    }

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
