//! Prints what an order's newest fill cost: `cargo run --example receipt -- UID_OR_LINK`.

use std::error::Error;

use cowitness::Client;
use cowitness::cowitness_core::certify::{Subject, Verdict};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let order = std::env::args().nth(1).ok_or("give an order's uid, or a link to it")?;
    for line in receipt(&Client::public()?, &order).await? {
        println!("{line}");
    }
    Ok(())
}

pub(crate) async fn receipt(client: &Client, order: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let subject = order.parse::<Subject>()?.as_order()?;
    let bundle = client.certify(subject).await?;
    let certificate = bundle.certificate();
    let mut lines = Vec::new();

    // A settlement may hold other people's orders too.
    for trade in certificate.trades().filter(|trade| Some(trade.order) == subject.order()) {
        lines.push(format!("Received {}", trade.buy_token.format(trade.received)));
        let fees = trade.costs.and_then(|costs| Some(costs.token.format(costs.total_fee?)));
        lines.push(format!("Fees: {}", fees.as_deref().unwrap_or("unknown")));
    }
    for finding in certificate.findings().iter().filter(|it| it.verdict() == Verdict::Violation) {
        lines.push(format!("{}: {}", finding.id(), finding.detail()));
    }
    Ok(lines)
}
