//! A wallet's newest trades, each certified.

use std::cell::RefCell;
use std::rc::Rc;

use cowitness_core::Network;
use cowitness_core::audit::{Audit, Row, Scope};
use cowitness_core::runs::audit::{self, News, Passed, WalletAudit};
use cowitness_host::{Failure, Settings, json};
use serde::Serialize;

use crate::context::Context;
use crate::route::{Route, Wallet, Wallets};
use crate::shown::{Download, Shown};

thread_local! {
    /// What has passed under the latest settings, so that adding older trades fetches only those.
    static PASSED: RefCell<Option<(Settings, Passed)>> = const { RefCell::new(None) };
}

pub(super) async fn show(wallet: Wallet, context: &Context) -> Result<Shown, Failure> {
    let passed = passed_under(context.settings.clone()?);
    let owner = Scope::owner(&wallet.address)
        .map_err(|why| Failure::new("bad_subject", why.to_string()))?;
    let tell = |news| {
        if let News::Progress(progress) = news {
            context.tell_settlements(progress);
        }
    };
    let run =
        context.drive(|it| audit::wallet(it, owner, wallet.network, wallet.limit, &passed), tell);
    let found = run.await?.map_err(|error| Failure { network: wallet.network, ..error.into() })?;
    Ok(shown(wallet, found))
}

fn passed_under(settings: Settings) -> Passed {
    let passed = match PASSED.take() {
        Some((same, passed)) if same == settings => passed,
        _ => Passed::default(),
    };
    PASSED.set(Some((settings, passed.clone())));
    passed
}

fn shown(wallet: Wallet, found: WalletAudit) -> Shown {
    let mut chains = vec![found.network];
    for other in found.elsewhere.iter().chain(&wallet.also) {
        if !chains.contains(other) {
            chains.push(*other);
        }
    }
    let on = |network: Network, limit| {
        let also = chains.iter().copied().filter(|other| *other != network).collect();
        Route::Wallet(Wallet { network: Some(network), also, limit, ..wallet.clone() })
    };
    let older = (found.has_more && wallet.limit < Wallet::MOST)
        .then(|| on(found.network, wallet.limit + Wallet::STEP).link("Add older trades"));
    let also =
        |other: &Network| on(*other, Wallet::STEP).link(format!("Also on {}", other.title()));
    let whole = Wallets {
        wallets: vec![wallet.address.clone()],
        networks: chains.clone(),
        since: None,
        until: None,
    };
    let ledger = Route::Wallets(whole).link("Its whole history, with a ledger");
    let stem = format!("wallet-{}-{}", wallet.address, found.network);
    let audit = Rc::new(found.audit);
    Shown {
        title: "A wallet's trades".to_owned(),
        html: audit.to_html_fragment(),
        query: Some(on(found.network, wallet.limit).query()),
        related: chains.iter().skip(1).map(also).chain([ledger]).collect(),
        older,
        downloads: vec![
            Download::of(&audit, "JSON", format!("{stem}.json"), with_rows),
            Download::of(&audit, "HTML", format!("{stem}.html"), |audit| Ok(audit.to_html())),
        ],
        ..Shown::default()
    }
}

/// The audit's summary, with its rows under `rows`.
fn with_rows(audit: &Audit) -> Result<String, Failure> {
    #[derive(Serialize)]
    struct Whole<'a> {
        #[serde(flatten)]
        summary: &'a Audit,
        rows: Vec<&'a Row>,
    }
    json(&Whole { summary: audit, rows: audit.rows().collect() })
}
