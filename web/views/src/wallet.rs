//! A wallet's trades, each certified.

use std::cell::RefCell;

use cowitness_core::audit::{Audit, Examined, Scope, WalletTrades, examine, wallet_trades};
use cowitness_core::certify::Verdict;
use cowitness_core::fetch::Millis;
use cowitness_core::scan::Sighting;
use cowitness_core::{Env, Network};
use cowitness_host::{Failure, Host};
use futures_util::StreamExt;
use futures_util::stream::{self, FuturesOrdered};

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::lazy::LazyView;
use crate::route::{Route, Wallet};
use crate::shown::{Download, Link, Shown};

const AT_ONCE: usize = 4;

/// Long enough to queue behind the API's limit, which counts by the minute.
const TIME_LIMIT: Millis = 180_000;

/// Settlements that have passed, so that adding older ones does not fetch them again.
pub(crate) type Passed = RefCell<Vec<((Network, Scope, Sighting), Examined)>>;

/// Which wallet to audit.
#[derive(Serialize, Deserialize)]
pub struct WalletView(pub Wallet);

impl LazyView for WalletView {
    const BINARY: &str = "cowitness-view-wallet";

    async fn show(self, _: Vec<Vec<u8>>, context: &Context) -> Result<Shown, Failure> {
        let Self(wallet) = self;
        let host = context.host()?;
        let passed = Passed::default();
        let search =
            Search { host: &host, passed: &passed, owner: wallet.owner, limit: wallet.limit };
        let progress =
            |done, all| context.tell_progress(done as u64, all as u64, "settlements checked");
        let Found { audit, network, elsewhere, has_more } =
            search.run(wallet.network, progress).await?;
        let on = |network, limit| Route::Wallet(Wallet { network: Some(network), limit, ..wallet });
        let older = (has_more && wallet.limit < Wallet::MOST)
            .then(|| Link::to(on(network, wallet.limit + Wallet::STEP), "Add older trades"));
        let also = |other| Link::to(on(other, Wallet::STEP), format!("Also on {}", other.title()));
        Ok(Shown {
            title: "A wallet's trades".to_owned(),
            html: audit.to_html_fragment(),
            notice: context.endpoints_notice(),
            query: Some(on(network, wallet.limit).query()),
            related: older.into_iter().chain(elsewhere.into_iter().map(also)).collect(),
            downloads: Download::json_and_html(audit, "wallet", Audit::to_html),
        })
    }
}

struct Search<'a> {
    host: &'a Host,
    passed: &'a Passed,
    owner: Scope,
    limit: usize,
}

struct Found {
    audit: Audit,
    network: Network,
    /// The other chains with trades.
    elsewhere: Vec<Network>,
    has_more: bool,
}

impl Search<'_> {
    /// Audits the wallet on `network`, or else where it has the most trades.
    async fn run(
        &self,
        network: Option<Network>,
        progress: impl Fn(usize, usize),
    ) -> Result<Found, Failure> {
        let (mut listed, silent) = self.list(network).await?;
        let busiest = (0..listed.len()).rev().max_by_key(|index| listed[*index].1.found.len());
        let Some((network, trades)) = busiest.map(|index| listed.remove(index)) else {
            let place = match (network, silent) {
                (Some(network), _) => network.title().to_owned(),
                (None, None) => "any supported chain".to_owned(),
                (None, Some(names)) => format!("the chains that answered ({names} did not)"),
            };
            let cause = format!("CoW's API lists no trade of this address on {place}");
            return Err(Failure::new("not_found", cause));
        };
        let (mut audit, total) = (Audit::new(network, self.owner, None), trades.found.len());
        let examine = |seen| self.examine(network, seen);
        let mut results = stream::iter(trades.found).map(examine).buffer_unordered(AT_ONCE);
        while let Some(examined) = results.next().await {
            audit.add(examined);
            progress(audit.rows().count(), total);
        }
        let unasked =
            silent.map(|names| format!("Any trades on {names}, for which the API gave no answer."));
        trades.gaps.into_iter().chain(unasked).for_each(|gap| audit.add_gap(gap));
        if trades.has_more {
            audit.set_limit(self.limit);
        }
        let elsewhere = listed.iter().map(|(other, _)| *other).collect();
        Ok(Found { audit, network, elsewhere, has_more: trades.has_more })
    }

    /// The chains with trades, and the names of those that did not answer.
    async fn list(
        &self,
        network: Option<Network>,
    ) -> Result<(Vec<(Network, WalletTrades)>, Option<String>), Failure> {
        let Self { host, owner, limit, .. } = *self;
        let ask = |network: Network| async move {
            let session = wallet_trades(&host.sources, network, Env::Prod, owner, None, limit);
            (network, host.run(session, |_, _| {}).await)
        };
        let networks = network.map_or_else(|| Network::ALL.to_vec(), |only| vec![only]);
        let mut answers: FuturesOrdered<_> = networks.iter().copied().map(ask).collect();
        let (mut listed, mut silent) = (Vec::new(), Vec::new());
        while let Some((network, answer)) = answers.next().await {
            match answer {
                Ok(trades) if trades.found.is_empty() && trades.gaps.is_empty() => {}
                Ok(trades) => listed.push((network, trades)),
                Err(error) if silent.len() + 1 == networks.len() => return Err(error.into()),
                Err(_) => silent.push(network.title()),
            }
        }
        Ok((listed, (!silent.is_empty()).then(|| silent.join(", "))))
    }

    async fn examine(&self, network: Network, seen: Sighting) -> Examined {
        let key = (network, self.owner, seen);
        if let Some((_, known)) = self.passed.borrow().iter().find(|(own, _)| *own == key) {
            return known.clone();
        }
        let session = examine(&self.host.sources, network, Env::Prod, self.owner, seen);
        let examined = self.host.run(session.with_time_limit(TIME_LIMIT), |_, _| {}).await;
        if examined.row().and_then(|row| row.verdict()) == Some(Verdict::Pass) {
            self.passed.borrow_mut().push((key, examined.clone()));
        }
        examined
    }
}
