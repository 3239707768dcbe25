//! Endpoints that are slow, limited, broken or indiscreet.

use std::io::Write;

use cowitness_core::fetch::TransportError;
use cowitness_tests::host::LATENCY;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::*;

fn first_time(
    what: &'static str,
    mut tamper: impl FnMut(&mut Exchange),
) -> impl FnMut(&mut Exchange) {
    let mut is_first = true;
    move |exchange| {
        if exchange.is(what) && std::mem::take(&mut is_first) {
            tamper(exchange);
        }
    }
}

fn complaint(tamper: impl FnMut(&mut Exchange)) -> String {
    attempt(on_base(tx("direct")), &sources(&[NODE]), tamper).output.unwrap_err().to_string()
}

fn gzip(pieces: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let member = |piece: Vec<u8>| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&piece).unwrap();
        encoder.finish().unwrap()
    };
    pieces.into_iter().flat_map(member).collect()
}

#[test]
fn a_broken_node_gives_way_to_the_next() {
    certified("direct", only_at(NODE, refuse("", 200))).expect("overall=PASS");
    certified("direct", only_at(NODE, edit(TX, |tx| *tx = Value::Null))).expect("overall=PASS");
    let run = attempt(on_base(tx("direct")), &sources(BOTH), only_at(NODE, refuse("", 503)));
    assert_eq!(
        run.exchanges.iter().filter(|exchange| exchange.url == NODE).count(),
        3,
        "it is asked in the first round only"
    );
}

#[test]
fn a_hanging_node_costs_one_short_wait() {
    let run = attempt(
        on_base(tx("direct")),
        &sources(BOTH),
        only_at(NODE, |exchange| exchange.latency = 1_000_000),
    );
    assert_eq!(run.elapsed, 1_500 + 2 * LATENCY);
    Certified::new(&run.output.unwrap()).expect("overall=PASS");
}

#[test]
fn the_whole_run_has_a_deadline() {
    let run =
        attempt(on_base(tx("direct")), &sources(BOTH), |exchange| exchange.latency = 1_000_000);
    assert!(
        run.elapsed <= 60_000 && run.output.unwrap_err().to_string().contains("no answer in time")
    );
}

#[test]
fn optional_evidence_is_not_waited_for_long_and_a_missing_method_is_not_retried() {
    let hang = |exchange: &mut Exchange| {
        exchange.latency = if exchange.is("debug_") { 1_000_000 } else { LATENCY }
    };
    let run = attempt(on_base(tx("wrapper")), &sources(&[NODE]), hang);
    assert!(run.elapsed < 7_000);
    Certified::new(&run.output.unwrap()).expect("overall=PASS");
    let run = attempt(on_base(tx("wrapper")), &sources(&[TRACELESS_NODE]), untouched);
    assert_eq!(run.exchanges.iter().filter(|exchange| exchange.is("debug_")).count(), 1);
}

#[test]
fn retry_after_is_honoured() {
    let limited = first_time(RECORD, |exchange| {
        exchange.refuse(429);
        exchange.retry_after = Some("3");
    });
    let run = attempt(on_base(tx("direct")), &sources(&[NODE]), limited);
    let times: Vec<_> = run
        .exchanges
        .iter()
        .filter(|exchange| exchange.is(RECORD))
        .map(|exchange| exchange.sent_at)
        .collect();
    assert_eq!(times, [0, LATENCY + 3_000]);
    Certified::new(&run.output.unwrap()).expect("overall=PASS");
}

#[test]
fn passing_faults_are_retried() {
    let faults: [fn(&mut Exchange); 6] = [
        |exchange| exchange.rpc_error(-32005, "limit exceeded"),
        |exchange| exchange.rpc_error(429, "compute units per second"),
        |exchange| exchange.rpc_error(-32011, "over rate limit"),
        |exchange| exchange.refuse(502),
        |exchange| exchange.raw = Some(br#"{"jsonrpc":"2.0","result":{"ha"#.to_vec()),
        |exchange| exchange.failure = Some(TransportError::Failed("connection reset".into())),
    ];
    for fault in faults {
        certified_by(tx("direct"), &[NODE], first_time(TX, fault)).expect("overall=PASS");
    }
}

#[test]
fn a_null_error_beside_a_result_is_no_error() {
    let pad = |exchange: &mut Exchange| {
        if !exchange.params.is_null() {
            exchange.json["error"] = Value::Null;
        }
    };
    certified("direct", pad).expect("overall=PASS");
}

#[test]
fn the_cause_of_a_failure_is_named() {
    assert!(complaint(refuse(TX, 200)).contains("an HTML page, not JSON"));
    assert!(complaint(refuse(TX, 401)).contains("HTTP 401"));
    assert!(complaint(edit(TX, |tx| *tx = json!([1]))).contains("unknown shape"));
    assert!(complaint(edit(TX, |tx| *tx = Value::Null)).contains("knows transaction"));
}

#[test]
fn gzip_is_undone_but_a_bomb_is_refused() {
    certified("direct", |exchange| {
        exchange.raw = Some(gzip([exchange.json.to_string().into_bytes()]))
    })
    .expect("overall=PASS");
    let bomb = gzip([vec![b' '; 1 << 20]]).repeat(4_000);
    assert!(
        complaint(first_time(TX, |exchange| exchange.raw = Some(bomb.clone())))
            .contains("over the limit of 64 MiB")
    );
}

#[test]
fn deep_nesting_costs_only_that_answer() {
    let frame = format!(r#"{{"from":"{STRANGER}","calls":["#);
    let deep = format!(r#"{{"result":{}{}}}"#, frame.repeat(20_000), "]}".repeat(20_000));
    let nest = |exchange: &mut Exchange| {
        exchange.raw = exchange.is("debug_").then(|| deep.clone().into_bytes())
    };
    certified_by(tx("wrapper"), &[NODE], nest).expect("overall=PASS");
}

#[test]
fn no_part_of_a_key_reaches_any_output() {
    let urls = [
        "https://node.example/v2/s3cr3tk3y?token=t0k3nv4lue",
        "HTTPS://s3cr3tk3y.base.node.example/t0k3nv4lue",
        "https://s3cr3tk3y:t0k3nv4lue@node.example",
    ];
    for url in urls {
        let echo = |what: &'static str| {
            move |exchange: &mut Exchange| {
                if exchange.is(what) {
                    exchange.rpc_error(
                        3,
                        &format!("execution reverted: bad key S3CR3TK3Y at wss://{url}"),
                    );
                }
            }
        };
        let outputs = [TX, RECEIPT, "eth_call"].map(|what| {
            match attempt(
                on_base(tx("reverted")),
                &sources(&[url]),
                both(refuse("debug_", 403), echo(what)),
            )
            .output
            {
                Ok(bundle) => {
                    serde_json::to_string(&bundle).unwrap() + &bundle.certificate().to_html()
                }
                Err(error) => error.to_string(),
            }
        });
        for output in outputs.map(|output| output.to_lowercase()) {
            assert!(
                output.contains("bad key")
                    && !output.contains("s3cr3t")
                    && !output.contains("t0k3n"),
                "{url}"
            );
        }
    }
}
