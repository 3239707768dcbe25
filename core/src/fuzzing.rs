//! What the fuzz targets run. Each function panics if its input breaks a promise of a parser.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a panic is a finding here")]

use bytes::Bytes;
use serde_json::Value;

use crate::backtest::{Limits, check_response};
use crate::certify::{Subject, verify};
use crate::fetch::evidence::sha256;
use crate::protocol::inner_call::embedded_calls;
use crate::protocol::network::{Env, Network};
use crate::wire::canonical::canonical;
use crate::wire::solve_request::Body;

/// A call that is found must fit the logs that it would itself produce.
pub fn inner_call(input: &[u8]) {
    let domain = Env::Prod.contract().domain(Network::Base);
    for call in embedded_calls(input) {
        let logged: Option<Vec<_>> = call.trades.iter().map(|trade| trade.replay(domain)).collect();
        assert!(logged.is_none_or(|logged| call.fits(&logged, domain)));
    }
}

/// A subject that is read must survive being stored.
pub fn subject(input: &[u8]) {
    if let Ok(subject) = String::from_utf8_lossy(input).parse::<Subject>() {
        assert_eq!(
            serde_json::from_str::<Subject>(&serde_json::to_string(&subject).unwrap()).unwrap(),
            subject
        );
    }
}

/// The hashes are mended and the stored certificate is ignored, so that a changed response reaches
/// every check and both renderings.
pub fn bundle(input: &[u8]) {
    let Ok(Value::Object(mut file)) = serde_json::from_slice(input) else {
        return drop(verify(&String::from_utf8_lossy(input)));
    };
    let exchanges = file.get_mut("exchanges").and_then(Value::as_array_mut).into_iter().flatten();
    for response in
        exchanges.filter_map(|exchange| exchange.get_mut("responses")?.as_array_mut()).flatten()
    {
        if let Some(body) = response.get("body").and_then(Value::as_str) {
            response["sha256"] = sha256(body.as_bytes()).into();
        }
    }
    if let Ok((bundle, _)) = crate::certify::derive(&Value::Object(file).to_string()) {
        bundle.certificate().to_text(Default::default(), true);
        bundle.certificate().to_html();
        verify(&serde_json::to_string(&bundle).unwrap()).unwrap();
    }
}

/// The canonical form is stable and means the same, and splicing changes only the deadline.
pub fn body(input: &[u8]) {
    let form_of = |json: &[u8]| canonical(json, |_| {}).map(|form| form.to_vec());
    let Ok(form) = form_of(input) else { return };
    assert_eq!(form_of(&form).as_ref(), Ok(&form));
    let Ok(mut value) = serde_json::from_slice::<Value>(input) else { return };
    assert_eq!(form_of(value.to_string().as_bytes()).map(|form| shape(&form)), Ok(shape(&form)));
    if let Ok((body, _)) = Body::parse(Bytes::copy_from_slice(input)) {
        value["deadline"] = "then".into();
        assert_eq!(serde_json::from_slice::<Value>(&body.spliced("then", None)).unwrap(), value);
        serde_json::from_slice::<Value>(&body.spliced("then", Some((u64::MAX, 7)))).unwrap();
    }
}

/// A document without its numbers, which a `Value` may round.
fn shape(json: &[u8]) -> Vec<u8> {
    json.iter().copied().filter(|byte| !b"0123456789.e+-".contains(byte)).collect()
}

/// The input is an auction body, a zero byte, and a solver's response.
pub fn response(input: &[u8]) {
    let (body, response) = input.split_at(memchr::memchr(0, input).unwrap_or_default());
    let response = response.get(1..).unwrap_or_default();
    if let Ok(check) = check_response(Network::Base, Env::Prod, Limits::default(), body, response) {
        check.html_fragment();
        serde_json::to_string(&check).unwrap();
    }
}
