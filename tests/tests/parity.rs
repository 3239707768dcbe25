//! The drift guard. These tests run natively, in Node and in Chromium, and each target must give
//! the very bytes that were recorded.

use cowitness_core::certify::verify;
use include_dir::{Dir, include_dir};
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
