//! A wallet's newest trades, each certified.

use std::cell::RefCell;

use cowitness_core::Network;
use cowitness_core::audit::Audit;
use cowitness_core::fetch::Millis;
use cowitness_core::runs::audit::{self, News, Passed, WalletAudit};
use cowitness_core::runs::{Access, Pace};
use cowitness_host::{Failure, Settings};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::lazy::LazyView;
use crate::route::{Route, Wallet};
use crate::shown::{Download, Shown};

/// How many settlements are certified at a time.
const AT_ONCE: usize = 4;

/// As the command line's `--deadline`.
const TIME_LIMIT: Millis = 60_000;

thread_local! {
    /// What has passed under the latest settings, so that adding older trades fetches only those.
    static PASSED: RefCell<Option<(Settings, Passed)>> = const { RefCell::new(None) };
}

/// Which wallet to audit.
#[derive(Serialize, Deserialize)]
pub struct WalletView(pub Wallet);

impl LazyView for WalletView {
    const BINARY: &str = "cowitness-view-wallet";

    async fn show(self, _: Vec<Vec<u8>>, context: &Context) -> Result<Shown, Failure> {
        let Self(wallet) = self;
        let host = context.host()?;
        let access = Access::new(&host.sources, TIME_LIMIT, Pace::new(AT_ONCE, 0));
        let passed = passed_under(context.settings.clone()?);
        let run = audit::wallet(&access, wallet.owner, wallet.network, wallet.limit, &passed);
        let tell = |news| {
            if let News::Progress(progress) = news {
                context.tell_progress(progress.done, progress.total, "settlements checked");
            }
        };
        let found = host.drive(run, tell).await??;
        Ok(Shown { notice: context.endpoints_notice(), ..shown(wallet, found) })
    }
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
    let on = |network, limit| Route::Wallet(Wallet { network: Some(network), limit, ..wallet });
    let older = (found.has_more && wallet.limit < Wallet::MOST)
        .then(|| on(found.network, wallet.limit + Wallet::STEP).link("Add older trades"));
    let also = |other: Network| on(other, Wallet::STEP).link(format!("Also on {}", other.title()));
    Shown {
        title: "A wallet's trades".to_owned(),
        html: found.audit.to_html_fragment(),
        query: Some(on(found.network, wallet.limit).query()),
        related: older.into_iter().chain(found.elsewhere.into_iter().map(also)).collect(),
        downloads: Download::json_and_html(found.audit, "wallet", Audit::to_html),
        ..Shown::default()
    }
}
