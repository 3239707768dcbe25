//! The devnet is what it says it is.

mod api;
mod chain;
mod exchanges;
mod front;

use std::sync::LazyLock;

use cowitness_devnet::Devnet;
use serde_json::Value;

static DEVNET: LazyLock<Devnet> = LazyLock::new(|| Devnet::start().unwrap());

fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
}

fn get(url: &str) -> (u16, Vec<u8>) {
    let mut response = client().get(url).call().unwrap();
    (response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
}

fn post(url: &str, body: &Value) -> Value {
    let mut response = client().post(url).send(body.to_string()).unwrap();
    serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap()
}
