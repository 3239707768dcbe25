//! Several wallets over chains and dates, with their ledger.

use std::cell::RefCell;
use std::rc::Rc;

use cowitness_core::runs::audit::{self, News, Start, StatementPlan};
use cowitness_core::scan::Moment;
use cowitness_host::{Failure, json};

use crate::context::Context;
use crate::route::{Route, Wallets};
use crate::shown::{Download, Shown};

pub(super) async fn show(wallets: Wallets, context: &Context) -> Result<Shown, Failure> {
    let plan = plan(&wallets)?;
    let ledger = RefCell::new(String::new());
    let hear = |news| match news {
        News::Progress(progress) => context.tell_settlements(progress),
        News::Ledger(line) => ledger.borrow_mut().extend([line.as_str(), "\n"]),
        _ => {}
    };
    let statement = Rc::new(context.drive(|access| audit::statement(access, &plan), hear).await??);
    let ledger = Rc::new(ledger.take());
    let dates: String =
        wallets.since.iter().chain(&wallets.until).map(|it| format!("-{it}")).collect();
    Ok(Shown {
        title: "What the trades cost".to_owned(),
        html: statement.to_html_fragment(),
        query: Some(Route::Wallets(wallets).query()),
        downloads: vec![
            Download::of(&ledger, "Ledger", format!("ledger{dates}.csv"), |csv| Ok(csv.clone())),
            Download::of(&statement, "JSON", format!("audit{dates}.json"), json),
            Download::of(&statement, "HTML", format!("audit{dates}.html"), |it| Ok(it.to_html())),
            Download::of(&statement, "Markdown", format!("audit{dates}.md"), |it| {
                Ok(it.to_markdown())
            }),
        ],
        ..Shown::default()
    })
}

fn plan(wallets: &Wallets) -> Result<StatementPlan, Failure> {
    let moment = |text: &Option<String>| {
        let moment = text.as_deref().map(str::parse::<Moment>).transpose();
        moment.map_err(|error| Failure::new("bad_options", error.to_string()))
    };
    let mut plan = StatementPlan::default();
    for wallet in &wallets.wallets {
        plan.add_wallet(wallet).map_err(|error| Failure::new("bad_subject", error.to_string()))?;
    }
    plan.networks.clone_from(&wallets.networks);
    plan.start = moment(&wallets.since)?.map(Start::from);
    plan.until = moment(&wallets.until)?;
    if plan.chains().is_empty() {
        return Err(Failure::new("no_network", "tick at least one network"));
    }
    Ok(plan)
}
