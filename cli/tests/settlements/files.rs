//! What every command does with the files and flags that it is given.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::relay::{Act, Relay};
use crate::support::{Ran, command};
use crate::{DEVNET, Desk, endpoints, tx};

fn audit_of(scenario: &str) -> String {
    format!("cowitness audit --from-block {0} --to-block {0}", DEVNET.scenario(scenario).block)
}

#[test]
fn no_command_writes_over_its_input_by_any_path() {
    let desk = Desk::new();
    desk.write("in", format!("base,{}\n", tx("direct")));
    let before = desk.text("in");
    symlink("in", desk.path().join("soft")).unwrap();
    fs::hard_link(desk.path().join("in"), desk.path().join("summary.csv")).unwrap();
    for (line, code) in [
        ("cowitness verify in --html soft", 3),
        ("cowitness auction --record soft --network base --out ./in", 3),
        ("cowitness penalty-cap 1 --network base --config in --html summary.csv", 3),
        ("cow-certify --penalty-cap 1 --network base --body in --out soft", 3),
        ("cowitness batch in --out .", 3),
        ("cowitness report other in --html-out soft", 2),
        ("cowitness backtest --solver-map in --json-out soft", 2),
    ] {
        let ran = desk.run(line);
        assert!(ran.stderr.contains("would overwrite"), "{line}: {}", ran.stderr);
        assert_eq!((ran.code, desk.text("in")), (code, before.clone()), "{line}");
    }
}

#[test]
fn no_two_outputs_share_a_file() {
    let desk = Desk::new();
    symlink("new", desk.path().join("link")).unwrap();
    let certify = format!("cowitness certify {}", tx("direct"));
    for line in [
        format!("{certify} --out new --bundle link"),
        format!("{} --csv new --html ./new", audit_of("direct")),
        "cowitness audit --watch --state link --json-out new".to_owned(),
        "cowitness audit --watch --json-out cowitness-watch-base-all.json".to_owned(),
        "cowitness backtest --archive-bodies new --archive-dir new/".to_owned(),
        "cowitness backtest --archive-bodies new --json-out new/manifest.jsonl".to_owned(),
    ] {
        let ran = desk.on_devnet(&line);
        assert!(ran.code >= 2 && ran.stderr.contains("would overwrite"), "{line}: {}", ran.stderr);
    }
    assert!(!desk.path().join("new").exists());
    let mut redirected = command(desk.path(), &format!("{certify} --html link"));
    redirected.stdout(File::create(desk.path().join("new")).unwrap());
    Ran::from(redirected.output().unwrap()).assert_refused("standard output");
    assert_eq!(desk.on_devnet(&format!("{certify} --out /dev/null --html /dev/null")).code, 0);
}

#[test]
fn a_transaction_and_its_order_each_keep_their_own_file() {
    let desk = Desk::new();
    let hash = tx("direct");
    let uid = DEVNET.scenario("direct").order_uids[0].to_string();
    desk.write("list", format!("{uid}\n{hash}\n"));
    desk.on_devnet("cowitness batch list");
    let order_in = |file: String| desk.json(&file)["subject"]["order_uid"].clone();
    assert_eq!(order_in(format!("certs/base-{hash:.14}.json")), json!(null));
    assert_eq!(order_in(format!("certs/base-{hash:.14}-{uid:.14}.json")), json!(uid));

    desk.on_devnet(&format!("cowitness certify {hash} {uid} --bundle b.json"));
    let [whole, of_order] = ["", "-2"].map(|mark| desk.json(&format!("b-{hash:.14}{mark}.json")));
    assert_eq!(whole["certificate"]["subject"]["order_uid"], json!(null));
    assert_eq!(of_order["certificate"]["subject"]["order_uid"], json!(uid));
}

#[test]
fn links_pipes_and_a_log_behind_standard_output_are_written_through() {
    let desk = Desk::new();
    let hash = tx("direct");
    symlink("kept.csv", desk.path().join("summary.csv")).unwrap();
    desk.write("kept.csv", "old");
    desk.write("list", &hash);
    desk.on_devnet("cowitness batch list --out .");
    assert!(desk.path().join("summary.csv").is_symlink() && desk.text("kept.csv").contains(&hash));

    let audit = format!("{} --csv /dev/stdout --json-out /dev/stdout", audit_of("direct"));
    assert!(desk.on_devnet(&audit).stdout.contains(&format!("base,{hash},")));
    desk.write("log", "yesterday\n");
    let mut logged = command(desk.path(), &format!("{audit} {}", endpoints(&DEVNET)));
    logged.stdout(File::options().append(true).open(desk.path().join("log")).unwrap());
    assert!(logged.status().unwrap().success());
    let log = desk.text("log");
    assert!(log.starts_with("yesterday\n") && log.contains(&format!("base,{hash},")), "{log}");
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_files() {
    let desk = Desk::new();
    let names = ["b.json", "c.html", "c.json"];
    names.iter().for_each(|name| desk.write(name, "old"));
    let line = format!(
        "certify {} --bundle b.json --html c.html --out c.json {} --no-public-endpoints",
        tx("direct"),
        endpoints(&DEVNET)
    );
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 2; exec \"$@\"", "sh"]).env_clear();
    limited.arg(env!("CARGO_BIN_EXE_cowitness")).args(line.split_whitespace());
    let ran = Ran::from(limited.current_dir(desk.path()).output().unwrap());
    assert_eq!((ran.code, ran.stderr.matches("cannot write").count()), (3, 3), "{}", ran.stderr);
    assert_eq!(names.map(|name| desk.text(name)), ["old"; 3]);
    assert_eq!(fs::read_dir(desk.path()).unwrap().count(), 3);
}

#[test]
fn a_flag_with_two_values_is_refused_except_by_the_drop_ins() {
    let desk = Desk::new();
    let hash = tx("direct");
    for (line, flag) in [
        (format!("certify {hash} --out a --out=b"), "--out"),
        (format!("certify {hash} --net gnosis --network base"), "--network"),
        ("audit --since 1h --since 2h".to_owned(), "--since"),
        ("penalty-cap batch list --out a --out b".to_owned(), "--out"),
        ("backtest --chain base --network xdai".to_owned(), "--chain"),
    ] {
        let ran = desk.run(&format!("cowitness {line}"));
        assert!(ran.code >= 2 && ran.stderr.contains(&format!("{flag} takes one")), "{line}");
    }
    let alike = format!("cowitness certify {hash} --json --json --network base --network base");
    assert_eq!(desk.on_devnet(&alike).code, 0);
    assert_eq!(desk.on_devnet(&format!("cow-certify {hash} --out a --out b --html a")).code, 0);
    assert!(desk.text("a").starts_with('<') && desk.json("b")["overall"] == "PASS");
}

#[test]
fn a_resumed_batch_does_again_each_row_whose_files_are_not_whole() {
    let desk = Desk::new();
    let scenarios = ["direct", "jit", "presign"];
    let [cut, swapped, sound] = scenarios.map(|it| format!("base-{:.14}.json", tx(it)));
    desk.write("list", scenarios.map(tx).join("\n"));
    desk.on_devnet("cowitness batch list --out .");
    desk.write(&cut, &desk.text(&cut)[..100]);
    desk.write(&swapped, desk.text(&sound));
    let resumed =
        |more: &str| desk.on_devnet(&format!("cowitness batch list --out . --resume {more}"));
    assert!(resumed("").stdout.starts_with("3 rows, 1 done before\n"));
    assert_eq!(desk.json(&cut)["subject"]["tx_hash"], tx("direct"));
    assert_eq!(desk.json(&swapped)["subject"]["tx_hash"], tx("jit"));

    assert!(resumed("--bundles").stdout.starts_with("3 rows\n"));
    desk.write(&format!("bundles/{cut}"), "{");
    assert!(resumed("--bundles").stdout.starts_with("3 rows, 2 done before\n"));
    assert_eq!(desk.run(&format!("cowitness verify bundles/{cut}")).code, 0);
}

#[test]
fn a_login_that_a_node_repeats_reaches_no_output() {
    // "ada:open-sesame" as the node is sent it.
    const SENT: &str = "YWRhOm9wZW4tc2VzYW1l";
    for (method, code) in [("eth_", -32000), ("eth_call", 3)] {
        let error = json!({ "error": { "code": code, "message": format!("bad login {SENT}") } });
        let relay = Relay::start(&DEVNET, move |_, body| {
            if body.contains(method) {
                Act::Reply(200, error.to_string().into())
            } else {
                Act::Forward
            }
        });
        let desk = Desk::new();
        let node = relay.origin.replace("//", "//ada:open-sesame@");
        let ran = desk.run(&format!(
            "cowitness certify {} --network base --bundle b.json --rpc-url {node}/rpc --api-url {}",
            tx("direct"),
            DEVNET.api_url
        ));
        let all = [ran.stdout, ran.stderr, desk.text("b.json")].concat();
        assert!(all.contains("bad login ***") && !all.contains(SENT), "{method}");
    }
}

#[test]
fn a_small_file_of_very_many_items_is_refused_by_name() {
    let desk = Desk::new();
    let items = format!("[{}{{}}]", "{},".repeat(200_000));
    desk.write("many.json", format!(r#"{{"bundle_version":1,"orders":{items}}}"#));
    for line in [
        "verify many.json",
        "auction --record many.json --network base",
        "penalty-cap --body many.json --network base",
        "penalty-cap vectors .",
    ] {
        desk.run(&format!("cowitness {line}")).assert_refused("200,000 items in one list");
    }
}
