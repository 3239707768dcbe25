//! One certificate: flags, files and exit codes.

use crate::support::{Ran, command};
use crate::{DEVNET, Desk, endpoints, tx};

fn uid(scenario: &str) -> String {
    DEVNET.scenario(scenario).order_uids[0].to_string()
}

#[test]
fn the_exit_code_is_the_verdict_and_a_bundle_gives_it_again() {
    let desk = Desk::new();
    for (scenario, code) in
        [("direct", 0), ("short-of-bid", 1), ("reverted", 1), ("late", 2), ("unrelated", 2)]
    {
        let live = desk
            .on_devnet(&format!("cow-certify --net base {} --json --bundle b.json", tx(scenario)));
        let offline = desk.run("cowitness verify b.json --json");
        assert_eq!(
            (live.code, offline.code, &live.stdout),
            (code, code, &offline.stdout),
            "{scenario}"
        );
    }
    desk.write(
        "b.json",
        desk.text("b.json").replace("\"overall\": \"UNCERTAIN\"", "\"overall\": \"PASS\""),
    );
    desk.run("cowitness verify b.json").assert_refused("altered or damaged");
    desk.run("cowitness verify missing.json").assert_refused("cannot read missing.json");
}

#[test]
fn the_text_leads_with_the_verdict_and_the_receipt() {
    let ran = Desk::new()
        .on_devnet(&format!("cowitness certify https://explorer.cow.fi/base/tx/{}", tx("direct")));
    let places = [
        "✓ PASS",
        "Solver",
        "Sold         1.5 WETH",
        "Received",
        "Limit",
        "Surplus",
        "Partner fee",
        "C0.",
    ];
    let places = places
        .map(|text| ran.stdout.find(text).unwrap_or_else(|| panic!("no {text}: {}", ran.stdout)));
    assert!(places[0] == 0 && places.is_sorted() && !ran.stdout.contains('\u{1b}'));
    assert!(!ran.stdout.contains("Limit price"));
    assert!(
        Desk::new()
            .on_devnet(&format!("cow-certify -v {}", tx("direct")))
            .stdout
            .contains("Limit price")
    );
}

#[test]
fn glyphs_degrade_under_an_ascii_locale() {
    let desk = Desk::new();
    let line = format!("cow-certify {} {}", tx("short-of-bid"), endpoints(&DEVNET));
    let ran = Ran::from(command(desk.path(), &line).env("LC_ALL", "C").output().unwrap());
    assert!(ran.stdout.is_ascii() && ran.stdout.starts_with("x VIOLATION"), "{}", ran.stdout);
}

#[test]
fn json_is_alone_on_stdout_whatever_else_is_asked() {
    let desk = Desk::new();
    let ran = desk.on_devnet(&format!(
        "cow-certify --network=base --order {} --json -v --out c.json --html c.html",
        uid("partial-fill-1")
    ));
    assert_eq!((ran.code, &ran.json()["subject"]["tx_hash"]), (0, &tx("partial-fill-2").into()));
    assert_eq!(desk.text("c.json"), ran.stdout);
    assert!(
        desk.text("c.html").contains("data-verdict=\"PASS\"") && ran.stderr.contains("2 fills")
    );
}

#[test]
fn several_subjects_give_a_list_and_the_gravest_code() {
    let desk = Desk::new();
    let ran = desk.on_devnet(&format!(
        "cowitness certify {} {} --json --html c.html",
        tx("late"),
        tx("wrong-winner")
    ));
    assert_eq!(
        (ran.code, &ran.json()[0]["overall"], &ran.json()[1]["overall"]),
        (1, &"UNCERTAIN".into(), &"VIOLATION".into())
    );
    assert!(desk.text(&format!("c-{:.14}.html", tx("late"))).contains("UNCERTAIN"));
    let fills = desk
        .on_devnet(&format!("cowitness certify {} --all-fills --json", uid("partial-fill-1")))
        .json();
    assert_eq!(
        [&fills[0], &fills[1]].map(|fill| fill["subject"]["tx_hash"].clone()),
        [tx("partial-fill-2"), tx("partial-fill-1")]
    );
}

#[test]
fn an_unwritable_file_comes_after_the_certificate_and_the_other_files() {
    let desk = Desk::new();
    let ran =
        desk.on_devnet(&format!("cow-certify {} --out no/c.json --html c.html", tx("direct")));
    assert!(
        ran.code == 3
            && ran.stdout.contains("PASS")
            && ran.stderr.contains("cannot write no/c.json")
    );
    assert!(!desk.text("c.html").is_empty());
}

#[test]
fn bad_input_is_exit_3_with_its_cause() {
    let (desk, hash) = (Desk::new(), tx("direct"));
    let cases = [
        ("0x1234".to_owned(), "4 hex digits"),
        (String::new(), "nothing to certify"),
        (format!("{hash} --network optimism"), "unknown network"),
        (format!("{hash} --network mainnet"), "serves chain 8453"),
        (format!("https://arbiscan.io/tx/{hash} --network base"), "the link is for arbitrum"),
        (format!("{hash} --order junk"), "not hex digits"),
        (format!("{hash} --order {}", uid("buy-order")), "does not settle that order"),
        (format!("--order {hash}"), "expected an order uid"),
        (format!("{hash} --strict"), "--penalty-cap"),
        (format!("{hash} --frobnicate"), "unexpected argument"),
        ("ab".repeat(32), "knows transaction"),
    ];
    for (arguments, cause) in cases {
        desk.on_devnet(&format!("cow-certify {arguments} --json")).assert_refused(cause);
    }
    desk.run(&format!("cow-certify {hash}")).assert_refused("public endpoints are off");
}

#[test]
fn without_the_api_the_chain_is_still_checked_and_the_code_is_3() {
    let (desk, nodes) =
        (Desk::new(), format!("--rpc-url {} --rpc-url {}", DEVNET.rpc_url, DEVNET.second_rpc_url));
    let ran = desk.run(&format!("cow-certify {} {nodes}", tx("direct")));
    assert!(
        ran.code == 3 && ran.stdout.contains("✓ C4.") && ran.stderr.contains("no API URL is set")
    );
    assert_eq!(desk.run(&format!("cow-certify {} {nodes}", tx("reverted"))).code, 1);
}

#[test]
fn endpoints_come_from_the_environment_and_their_keys_go_nowhere() {
    let desk = Desk::new();
    let keyed = DEVNET.rpc_url.replace("://", "://user:s3cr3tpass@") + "?key=s3cr3tk3y";
    let mut certify = command(
        desk.path(),
        &format!("cow-certify {} --bundle b.json --html c.html", tx("direct")),
    );
    let ran = Ran::from(
        certify
            .env("COWITNESS_RPC_URL", &keyed)
            .env("COWITNESS_API_URL", &DEVNET.api_url)
            .output()
            .unwrap(),
    );
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let misplaced = ["node.example/s3cr3tk3y", "wss://node.example/s3cr3tk3y"].map(|url| {
        desk.run(&format!("cow-certify {} --rpc-url {url}", tx("direct"))).stderr
            + &desk.run(&format!("cow-certify {url}")).stderr
    });
    let outputs =
        [ran.stdout, ran.stderr, desk.text("b.json"), desk.text("c.html"), misplaced.concat()];
    assert!(outputs.iter().all(|output| !output.contains("s3cr3t")));
}

#[test]
fn the_demo_needs_no_endpoint_and_says_where_it_is_from() {
    let ran = Desk::new().run("cowitness demo");
    assert_eq!(ran.code, 0);
    assert!(
        ["local test chain", "✓ PASS", "✗ VIOLATION"].iter().all(|text| ran.stdout.contains(text))
    );
    assert!(Desk::new().run("cow-certify --version").stdout.contains(env!("CARGO_PKG_VERSION")));
}
