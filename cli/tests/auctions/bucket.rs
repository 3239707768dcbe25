//! A bucket of made-up Gnosis auctions, on loopback.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Response, Server};

const WXDAI: &str = "0xe91d153e0b41518a2ce8dd3d7944fa863463a97d";
const USDC: &str = "0xddafbb505ad214d7b80b1f830fccc89b60fb7a83";
pub(crate) const XDAI: u128 = 1_000_000_000_000_000_000;

/// An auction whose orders each sell so many xDAI, with a cap in wei. Gnosis's factor is 3 bps.
pub(crate) fn body(id: u64, usdc_price: Option<u128>, orders: &[(u128, u128)]) -> Value {
    let order = |(index, (sold, cap)): (usize, &(u128, u128))| {
        json!({
            "uid": format!("0x{index:0112x}"), "kind": "sell", "sellToken": WXDAI, "buyToken": USDC,
            "fullSellAmount": (sold * XDAI).to_string(), "fullBuyAmount": "1", "penaltyCapNative": cap.to_string(),
        })
    };
    json!({
        "id": id.to_string(),
        "tokens": {
            WXDAI: { "decimals": 18, "referencePrice": XDAI.to_string() },
            USDC: { "decimals": 6, "referencePrice": usdc_price.map(|price| price.to_string()) },
        },
        "orders": orders.iter().enumerate().map(order).collect::<Value>(),
    })
}

pub(crate) struct Bucket {
    /// The flag that points a command at it.
    pub(crate) flag: String,
    server: Arc<Server>,
}

impl Bucket {
    /// `answer` gives a production auction's body, or an HTTP status.
    pub(crate) fn start(answer: fn(u64) -> Result<Value, u16>) -> Self {
        Self::serve(move |requests| {
            for request in requests.incoming_requests() {
                respond(request, answer);
            }
        })
    }

    /// Answers the first request, then none until `together` more are waiting.
    pub(crate) fn gated(together: usize, answer: fn(u64) -> Result<Value, u16>) -> Self {
        Self::serve(move |requests| {
            let next = || requests.recv_timeout(Duration::from_secs(30)).ok().flatten();
            next().into_iter().for_each(|request| respond(request, answer));
            let waiting: Vec<_> = std::iter::from_fn(next).take(together).collect();
            waiting.into_iter().for_each(|request| respond(request, answer));
        })
    }

    fn serve(serve: impl FnOnce(&Server) + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let requests = server.clone();
        thread::spawn(move || serve(&requests));
        Self { flag: format!("--bucket-url http://{}", server.server_addr()), server }
    }
}

fn respond(request: tiny_http::Request, answer: fn(u64) -> Result<Value, u16>) {
    let name = request.url().strip_prefix("/prod/xdai/auction/");
    let id = name.and_then(|name| name.strip_suffix(".json")?.parse().ok());
    let response = match id.ok_or(404).and_then(answer) {
        Ok(body) => Response::from_string(body.to_string()),
        Err(status) => Response::from_string("").with_status_code(status),
    };
    // The command hangs up on answers that it no longer needs.
    let _ = request.respond(response);
}

impl Drop for Bucket {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
