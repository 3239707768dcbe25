//! Fetching the names that CoW publishes for its solvers.
//!
//! Names are no evidence, so this is no part of any job. It asks once, waits briefly, and gives what
//! came. The request is the same for every user, and so tells nothing about a trade.

use std::convert::Infallible;

use futures_util::future::join_all;

use super::context::Context;
use super::machine::Run;
use crate::facts::solver_names::SolverNames;
use crate::fetch::{Millis, Request, RequestId, inflate};
use crate::wire::solver_list::SolverPage;

/// CoW's content service.
pub const PUBLIC_URL: &str = "https://cms.cow.fi/api";

const TIMEOUT: Millis = 1_500;
const MAX_PAGES: usize = 20;
const MAX_PAGE_BYTES: usize = 4 << 20;

/// The names that the service at `url` lists. If it does not answer, there are none.
pub fn fetch(url: &str) -> Run<Infallible, SolverNames> {
    let url = url.trim().trim_end_matches('/').to_owned();
    Run::new(|context| async move {
        let Some(first) = page(&context, &url, 1).await else { return SolverNames::default() };
        let numbers = 2..=first.pages().min(MAX_PAGES);
        let rest = join_all(numbers.map(|number| page(&context, &url, number))).await;
        [first].into_iter().chain(rest.into_iter().flatten()).flat_map(SolverPage::names).collect()
    })
}

async fn page(context: &Context<Infallible>, url: &str, number: usize) -> Option<SolverPage> {
    let query = format!("populate=*&pagination%5BpageSize%5D=100&pagination%5Bpage%5D={number}");
    let request = Request {
        id: RequestId(0),
        url: format!("{url}/solver-networks?{query}"),
        body: None,
        timeout: TIMEOUT,
        max_bytes: MAX_PAGE_BYTES,
    };
    let response = context.send(request).await.ok().filter(|response| response.status == 200)?;
    serde_json::from_slice(&inflate(response.body).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use alloy_primitives::Address;
    use serde_json::json;

    use super::*;
    use crate::runs::testing::TestHost;

    #[test]
    fn every_page_is_read_and_an_odd_entry_or_a_missing_page_loses_no_other() {
        let page = |byte: u8, name: &str| {
            let solver =
                json!({ "data": { "attributes": { "solverId": "id", "displayName": name } } });
            let entry = json!({ "attributes": { "address": Address::repeat_byte(byte), "solver": solver } });
            json!({ "data": [7, entry], "meta": { "pagination": { "pageCount": 3 } } })
        };
        let mut host = TestHost::default();
        host.documents.insert("page%5D=1".to_owned(), page(1, "Otter"));
        host.documents.insert("page%5D=3".to_owned(), page(3, "Heron"));
        let names = host.drive(&mut fetch("http://names.invalid/"), 10_000, |_, _| ()).unwrap();
        let found = [1, 2, 3].map(|byte| names.get(Address::repeat_byte(byte)));
        assert_eq!(found, [Some("Otter"), None, Some("Heron")]);
    }
}
