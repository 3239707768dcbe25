//! Keys that a solver repeats.

use std::fs;
use std::io::Read;

use serde_json::json;

use crate::lab::*;
use crate::server::{Reply, Server};

#[test]
fn a_header_or_a_path_that_a_solver_repeats_is_in_no_row_page_or_archive() {
    let solver = Server::start(|request| {
        let key = request.headers.lines().find(|line| line.starts_with("x-api-key")).unwrap();
        Reply::json(&json!({ "solutions": format!("{key} may not use {}", request.path) }))
    });
    let lab = Lab::new();
    let ran = lab.run(&format!(
        "--solver-url {}/p4thk3y99 --solver-header X-Api-Key:h3aderk3y --max-auctions 1 --compete \
         --html-out page.html --archive-responses answers",
        solver.url
    ));
    let mut all = ran.expect(0).text;
    for name in ["rows.jsonl", "page.html"] {
        all += &fs::read_to_string(lab.path(name)).unwrap();
    }
    for answer in fs::read_dir(lab.path("answers/base")).unwrap() {
        let file = fs::File::open(answer.unwrap().path()).unwrap();
        flate2::read::GzDecoder::new(file).read_to_string(&mut all).unwrap();
    }
    assert!(all.contains("x-api-key: *** may not use /***/solve"));
    assert!(!all.contains("h3aderk3y") && !all.contains("p4thk3y99"));
}
