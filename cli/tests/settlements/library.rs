//! The Rust API, and the example that its page shows.

#[path = "../../examples/receipt.rs"]
#[expect(dead_code, reason = "its main function contacts the public endpoints")]
mod example;

use std::time::Duration;

use cowitness::Client;
use cowitness_core::certify::{Outcome, Subject};
use cowitness_core::fetch::Endpoints;
use cowitness_core::order::Status;
use cowitness_devnet::addresses::{USDC, WETH};
use cowitness_devnet::{Devnet, OrderRequest, units};

use crate::DEVNET;

fn client(devnet: &Devnet) -> Client {
    let mut endpoints = Endpoints::default();
    endpoints.rpc_urls = vec![devnet.rpc_url.clone()];
    endpoints.api_url = Some(devnet.api_url.clone());
    Client::new(&endpoints).unwrap()
}

fn subject(id: impl ToString) -> Subject {
    id.to_string().parse().unwrap()
}

#[tokio::test]
async fn the_pages_example_gives_the_asked_orders_receipt() {
    assert!(
        include_str!("../../../docs/rust.md").contains(include_str!("../../examples/receipt.rs"))
    );
    let second = &DEVNET.scenario("extra-order").trades[1];
    let lines = example::receipt(&client(&DEVNET), &second.uid.to_string()).await.unwrap();
    let whole_digits = format!("Received 0.{}", &second.received.to_string()[..6]);
    assert!(lines[0].starts_with(&whole_digits) && lines[0].ends_with("WETH"), "{lines:?}");
    assert!(lines[1].starts_with("Fees: ") && lines[2].starts_with("C3."), "{lines:?}");
}

#[tokio::test]
async fn typed_trades_hold_the_true_amounts_and_a_task_can_ask_for_them() {
    let truth = &DEVNET.scenario("direct").trades[0];
    let (client, order) = (client(&DEVNET), subject(truth.uid));
    let asking =
        tokio::spawn(async move { (client.certify(order).await, client.order(order).await) });
    let (bundle, report) = asking.await.unwrap();
    let trade = bundle.unwrap().certificate().trades().next().unwrap();
    assert_eq!(
        (trade.sold, trade.received, trade.outcome),
        (truth.sold, truth.received, Some(Outcome::AsPromised))
    );
    assert!(trade.costs.unwrap().partner_fee.unwrap().abs_diff(truth.partner_fee) <= units(2.0, 0));
    let report = report.unwrap();
    assert_eq!(
        (report.status(), report.traded()),
        (Status::Fulfilled, Some((truth.sold, truth.received)))
    );
}

#[tokio::test]
async fn a_receipt_waits_for_the_fill_but_not_for_an_order_that_has_ended() {
    let devnet = Devnet::start_empty().unwrap();
    let (ada, solver) = (devnet.trader("ada").unwrap(), devnet.solver("otter").unwrap());
    let place =
        || devnet.place_order(OrderRequest::sell(&ada, units(1.0, 18), WETH, USDC)).unwrap();
    let [live, cancelled] = [place(), place()];
    devnet.cancel_order(&cancelled);
    let (client, patience) = (client(&devnet), Duration::from_secs(600));
    let refusal = client.receipt(subject(cancelled.uid), patience).await.unwrap_err();
    assert_eq!(refusal.code(), "unfilled_order");

    devnet.take_requests();
    let settle_once_asked = async {
        while !devnet
            .take_requests()
            .iter()
            .any(|it| it.path.ends_with(&format!("orders/{}", live.uid)))
        {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        devnet.fill(&solver, &live, live.amount()).unwrap()
    };
    let (bundle, truth) =
        tokio::join!(client.receipt(subject(live.uid), patience), settle_once_asked);
    let bundle = bundle.unwrap();
    assert_eq!(bundle.certificate().trades().next().unwrap().received, truth.received);
    assert!(bundle.certificate().receipt_html_fragment().contains("all that it was promised"));
}
