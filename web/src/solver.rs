//! The jobs whose code `solver.js` loads on first use.

use std::rc::Rc;

use cowitness_core::{Env, Network};
use cowitness_host::Failure;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::files::Upload;
use crate::jobs::{Download, Shown};

#[wasm_bindgen(raw_module = "./solver.js")]
extern "C" {
    /// Starts the download, so that it is over by the time that the form has been filled in.
    #[wasm_bindgen(js_name = loadSolver)]
    pub(crate) fn preload();

    #[wasm_bindgen(catch, js_name = runSolver)]
    async fn run_solver(name: &str, args: Array) -> Result<JsValue, JsValue>;
}

pub(crate) async fn response(
    [body, response]: [&Upload; 2],
    network: Network,
    env: Env,
) -> Result<Shown, Failure> {
    let (network, env) = (network.name().into(), env.to_string().into());
    run(
        "response",
        "A solver's response",
        Array::of4(&bytes(body), &bytes(response), &network, &env),
    )
    .await
}

pub(crate) async fn backtest(lines: &Upload) -> Result<Shown, Failure> {
    run("backtest", "A saved backtest", Array::of1(&bytes(lines))).await
}

async fn run(job: &str, title: &str, args: Array) -> Result<Shown, Failure> {
    let texts: Array = run_solver(job, args).await.map_err(failure)?.unchecked_into();
    let download = |label: &'static str, index| {
        let content = texts.get(index);
        let name = format!("{job}.{}", label.to_ascii_lowercase());
        content.is_truthy().then(|| Download {
            label,
            name,
            content: Rc::new(move || text(content.clone())),
        })
    };
    Ok(Shown {
        title: title.to_owned(),
        html: text(texts.get(0)),
        downloads: download("JSON", 2).into_iter().chain(download("HTML", 1)).collect(),
        ..Shown::default()
    })
}

fn bytes(file: &Upload) -> JsValue {
    Uint8Array::from(file.bytes.as_slice()).into()
}

fn text(value: JsValue) -> String {
    value.as_string().unwrap_or_default()
}

fn failure(thrown: JsValue) -> Failure {
    match thrown.dyn_into::<Array>() {
        Ok(pair) => Failure::new(&text(pair.get(0)), text(pair.get(1))),
        Err(_) => Failure::new("internal", "cowitness itself failed; reload, and please report it"),
    }
}
