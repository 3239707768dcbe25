//! A trader's calls: a whole order, the receipt of a fill, and the audit of some wallets.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cowitness_core::certify::Subject;
use cowitness_core::runs::Access;
use cowitness_core::runs::audit::{self as audits, News, Start, StatementPlan};
use cowitness_core::runs::order as orders;
use cowitness_core::scan::Moment;
use cowitness_core::{Env, Network, SolverNames};
use cowitness_host::{Failure, json};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::call::{Call, parse};
use crate::{Texts, texts};

fn bad_option(name: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::new("bad_options", format!("{name} is malformed: {cause}"))
}

/// `access`, which with `best_price` also compares each trade with public pools.
fn chosen(access: &Access, best_price: bool) -> Access {
    if best_price { access.clone().with_best_price() } else { access.clone() }
}

/// The options of a call that takes a transaction or an order.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SubjectOptions {
    network: Option<Network>,
    order: Option<String>,
    #[serde(default)]
    solver_names: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) best_price: bool,
}

impl SubjectOptions {
    pub(crate) fn subject(&self, pasted: &str) -> Result<Subject, Failure> {
        let subject = pasted.parse::<Subject>()?.on(self.network)?;
        Ok(match &self.order {
            Some(order) => subject.with_order(order.parse()?)?,
            None => subject,
        })
    }

    pub(crate) fn names(&self) -> Result<SolverNames, Failure> {
        SolverNames::parse(&json(&self.solver_names)?).map_err(|it| bad_option("solverNames", it))
    }
}

/// Reports on a whole order or TWAP.
#[wasm_bindgen]
pub async fn order(subject: &str, options: &str, call: Call) -> Texts {
    let options: SubjectOptions = parse(options)?;
    let (subject, names) = (options.subject(subject)?, options.names()?);
    let run = call.drive(
        |access| orders::report(&chosen(access, options.best_price), subject),
        |progress| call.tell(progress),
    );
    let report = run.await??.with_names(&names);
    texts(&[json(&report)?, report.to_html()])
}

/// Certifies an order's newest fill, after waiting up to `wait_ms` for one.
#[wasm_bindgen]
pub async fn receipt(order: &str, wait_ms: f64, options: &str, call: Call) -> Texts {
    let options: SubjectOptions = parse(options)?;
    let (order, names) = (options.subject(order)?, options.names()?);
    let run = call.drive(
        |access| orders::receipt(&chosen(access, options.best_price), order, wait_ms as u64),
        |_| (),
    );
    let bundle = run.await??.with_names(&names);
    let certificate = bundle.certificate();
    texts(&[json(certificate)?, certificate.receipt_html_fragment(), json(&bundle)?])
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AuditOptions {
    wallets: Vec<String>,
    network: Vec<String>,
    #[serde(default)]
    env: Env,
    since: Option<String>,
    until: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    best_price: bool,
}

impl AuditOptions {
    fn plan(&self) -> Result<StatementPlan, Failure> {
        let moment = |name: &str, text: &Option<String>| {
            text.as_deref().map(str::parse::<Moment>).transpose().map_err(|it| bad_option(name, it))
        };
        let mut plan = StatementPlan::default();
        for wallet in &self.wallets {
            plan.add_wallet(wallet).map_err(|it| Failure::new("bad_subject", it.to_string()))?;
        }
        self.network.iter().for_each(|name| plan.add_network(name));
        plan.env = self.env;
        plan.start = moment("since", &self.since)?.map(Start::from);
        plan.until = moment("until", &self.until)?;
        plan.limit = self.limit;
        if self.wallets.is_empty() {
            return Err(Failure::new("bad_subject", "give at least one wallet"));
        }
        if plan.chains().is_empty() {
            let advice = "name a supported chain with the option network, or as base:0x…";
            return Err(Failure::new("bad_options", advice));
        }
        Ok(plan)
    }
}

/// Audits some wallets over chains and dates. The texts are its JSON, HTML, Markdown and ledger.
#[wasm_bindgen]
pub async fn audit(options: &str, call: Call) -> Texts {
    let options: AuditOptions = parse(options)?;
    let plan = options.plan()?;
    let ledger = RefCell::new(String::new());
    let hear = |news| match news {
        News::Progress(progress) => call.tell(progress),
        News::Ledger(line) => ledger.borrow_mut().extend([line.as_str(), "\n"]),
        _ => {}
    };
    let start = |access: &Access| audits::statement(&chosen(access, options.best_price), &plan);
    let statement = match call.drive(start, hear).await? {
        Err(audits::Error::Dates(cause)) => return Err(bad_option("the period", cause)),
        result => result?,
    };
    texts(&[json(&statement)?, statement.to_html(), statement.to_markdown(), ledger.take()])
}
