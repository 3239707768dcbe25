//! The drift guard. These tests run natively, in Node and in Chromium, and each target must give
//! the very bytes that were recorded.

#[path = "../src/replay.rs"]
mod replay;

use cowitness_core::backtest::{Limits, check_response};
use cowitness_core::certify::verify;
use cowitness_core::fetch::{Endpoints, Poll, Response, Sources};
use cowitness_core::{Env, Network, auction, penalty_cap};
use include_dir::{Dir, include_dir};
use serde_json::Value;
use wasm_bindgen_test::wasm_bindgen_test;

static FIXTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures");

/// The name and text of each file in a folder of fixtures.
fn fixtures(folder: &str) -> Vec<(&'static str, &'static str)> {
    let files = FIXTURES.get_dir(folder).unwrap().files();
    let files: Vec<_> =
        files.map(|file| (file.path().to_str().unwrap(), file.contents_utf8().unwrap())).collect();
    assert!(!files.is_empty());
    files
}

#[wasm_bindgen_test(unsupported = test)]
fn every_bundle_gives_its_certificate_byte_for_byte() {
    for (name, recorded) in fixtures("bundles") {
        let bundle = verify(recorded).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(
            serde_json::to_string_pretty(&bundle).unwrap() + "\n" == recorded,
            "{name} drifted"
        );
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn every_rendering_is_the_recorded_one() {
    for (name, recorded) in fixtures("renderings") {
        let (scenario, format) = name.trim_start_matches("renderings/").split_once('.').unwrap();
        let file = FIXTURES.get_file(format!("bundles/{scenario}.json")).unwrap();
        let bundle = verify(file.contents_utf8().unwrap()).unwrap();
        let rendered = match format {
            "txt" => bundle.certificate().to_text(Default::default(), true),
            _ => bundle.certificate().to_html_fragment(),
        };
        assert_eq!(rendered, recorded, "{name}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn every_best_price_bundle_gives_its_check_and_its_claim() {
    let bundles = fixtures("best-price").into_iter();
    for (name, recorded) in bundles.filter_map(|(name, it)| Some((name.strip_suffix(".json")?, it)))
    {
        let bundle = verify(recorded).unwrap_or_else(|error| panic!("{name}: {error}"));
        let certificate = bundle.certificate();
        let forms = [
            ("json", serde_json::to_string_pretty(&bundle).unwrap()),
            ("txt", certificate.to_text(Default::default(), false)),
        ];
        let claim = certificate.claim().map(|claim| ("md", claim));
        assert_eq!(claim.is_some(), FIXTURES.contains(format!("{name}.md")), "{name}");
        assert_recorded(name, forms.into_iter().chain(claim));
    }
}

/// Compares each form of a result, given with its file's extension, with the one recorded as `name`.
fn assert_recorded(name: &str, forms: impl Iterator<Item = (&'static str, String)>) {
    for (form, rendered) in forms {
        let recorded =
            FIXTURES.get_file(format!("{name}.{form}")).unwrap().contents_utf8().unwrap();
        assert_eq!(rendered.trim_end(), recorded.trim_end(), "{name}.{form}");
    }
}

/// Checks each input of a folder against its recorded JSON, HTML and, if it has one, text.
fn assert_reports<const FORMS: usize>(folder: &str, render: fn(&'static str) -> [String; FORMS]) {
    let input = |(name, text): (&'static str, _)| Some((name.strip_suffix(".input.json")?, text));
    let inputs: Vec<_> = fixtures(folder).into_iter().filter_map(input).collect();
    assert!(!inputs.is_empty());
    for (name, input) in inputs {
        assert_recorded(name, ["json", "html", "txt"].into_iter().zip(render(input)));
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn every_body_gives_its_penalty_cap_report() {
    assert_reports("penalty-caps", |body| {
        let options = penalty_cap::Options::new(Network::Base);
        let report = penalty_cap::replay_body(body, None, &options, 0).unwrap();
        let json = serde_json::to_string_pretty(&report).unwrap();
        [json, report.to_html_fragment(), report.to_text(Default::default())]
    });
}

#[wasm_bindgen_test(unsupported = test)]
fn every_auction_gives_its_audit() {
    assert_reports("auctions", |input| {
        let report = audit(&serde_json::from_str(input).unwrap());
        let json = serde_json::to_string_pretty(&report).unwrap();
        [json, report.to_html_fragment(), report.to_text(Default::default())]
    });
}

#[wasm_bindgen_test(unsupported = test)]
fn every_solver_response_gives_its_check() {
    assert_reports("responses", |input| {
        let input: Value = serde_json::from_str(input).unwrap();
        let [body, response] =
            ["body", "response"].map(|key| input[key].as_str().unwrap().as_bytes());
        let check =
            check_response(Network::Base, Env::Prod, Limits::OFFICIAL, body, response).unwrap();
        [serde_json::to_string_pretty(&check).unwrap(), check.html_fragment()]
    });
}

#[wasm_bindgen_test(unsupported = test)]
fn a_whole_backtest_gives_its_rows_and_its_report() {
    let forms = replay::forms();
    assert_eq!(forms[0].lines().count(), 7, "six auctions and the window");
    assert_recorded("backtests/ab", ["jsonl", "html", "txt"].into_iter().zip(forms));
}

/// Runs an audit on recorded answers, which it must ask for in the recorded order.
fn audit(input: &Value) -> auction::Report {
    let mut endpoints = Endpoints::default();
    endpoints.rpc_urls = vec!["http://127.0.0.1:8545".to_owned()];
    endpoints.api_url = Some("http://127.0.0.1:8080".to_owned());
    endpoints.bucket_url = Some("http://127.0.0.1:8082".to_owned());
    let [id, now] = ["auction_id", "now"].map(|key| input[key].as_u64().unwrap());
    let mut session =
        auction::audit(&Sources::new(&endpoints).unwrap(), id, Default::default(), now);
    let mut answers = input["answers"].as_array().unwrap().iter();
    let mut in_flight = std::collections::VecDeque::new();
    loop {
        match session.poll(now) {
            Poll::Done(report) => return report.unwrap(),
            Poll::Send(request) => {
                let answer = answers.next().unwrap();
                let call: Value =
                    serde_json::from_str(request.body.as_deref().unwrap_or("null")).unwrap();
                assert_eq!(
                    (&answer["url"], &answer["params"]),
                    (&request.url.into(), &call["params"])
                );
                let (status, body) =
                    (answer["status"].as_u64().unwrap(), answer["body"].as_str().unwrap());
                in_flight.push_back((request.id, Response::new(status as u16, body.to_owned())));
            }
            Poll::Wait(_) => {
                let (id, response) = in_flight.pop_front().unwrap();
                session.handle(id, Ok(response), now);
            }
        }
    }
}
