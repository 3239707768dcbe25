//! The jobs whose code `tools.js` loads on first use.

use std::rc::Rc;

use cowitness_core::{Env, Network};
use cowitness_host::{AbortOnDrop, Failure, Settings};
use js_sys::{Array, Uint8Array};
use leptos::prelude::RwSignal;
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use crate::files::Upload;
use crate::jobs::{self, Download, REQUESTS, Shown};
use crate::route::{Auction, Question, Route, Wallet};

#[wasm_bindgen(raw_module = "./tools.js")]
extern "C" {
    /// Starts the download, so that it is over by the time that a form has been filled in.
    #[wasm_bindgen(js_name = loadTools)]
    pub(crate) fn preload();

    #[wasm_bindgen(catch, js_name = runTool)]
    async fn run_tool(
        name: &str,
        args: Array,
        endpoints: &str,
        progress: JsValue,
        signal: AbortSignal,
    ) -> Result<JsValue, JsValue>;
}

pub(crate) struct Tools {
    /// `None` for a job that fetches nothing.
    pub(crate) settings: Option<Settings>,
    pub(crate) progress: RwSignal<String>,
}

impl Tools {
    pub(crate) async fn wallet(&self, wallet: Wallet) -> Result<Shown, Failure> {
        let network = wallet.network.map(Network::name);
        let args = Array::of3(&wallet.address().into(), &network.into(), &wallet.limit.into());
        let texts = self.call("auditWallet", args, "settlements checked").await?;
        let (networks, has_more): (Vec<Network>, bool) =
            serde_json::from_str(&text(texts.get(4))).unwrap_or_default();
        let on = |network, limit| Route::Wallet(Wallet { network, limit, ..wallet });
        let audited = networks.first().copied();
        let older = (has_more && wallet.limit < Wallet::MOST)
            .then(|| ("Add older trades".to_owned(), on(audited, wallet.limit + Wallet::STEP)));
        let elsewhere = |other: &Network| {
            (format!("Also on {}", other.title()), on(Some(*other), Wallet::STEP))
        };
        Ok(Shown {
            route: Some(on(audited, wallet.limit)),
            related: older.into_iter().chain(networks.iter().skip(1).map(elsewhere)).collect(),
            ..self.shown(&texts, "wallet")
        })
    }

    pub(crate) async fn auction(
        &self,
        auction @ Auction { network, env, id }: Auction,
        question: Question,
    ) -> Result<Shown, Failure> {
        let (label, other) = match question {
            Question::Competition => ("See its penalty caps", Question::Caps),
            Question::Caps => ("See its competition", Question::Competition),
        };
        let args = Array::of3(&id.into(), &JsValue::UNDEFINED, &place(network, env));
        Ok(Shown {
            route: Some(Route::Auction(auction, question)),
            related: vec![(label.to_owned(), Route::Auction(auction, other))],
            ..self.ask(question, args, &format!("{network}-{id}")).await?
        })
    }

    pub(crate) async fn auction_file(
        &self,
        file: &Upload,
        network: Network,
        env: Env,
        question: Question,
    ) -> Result<Shown, Failure> {
        let args = Array::of3(&0_u64.into(), &bytes(file), &place(network, env));
        self.ask(question, args, network.name()).await
    }

    pub(crate) async fn response(
        &self,
        [body, response]: [&Upload; 2],
        network: Network,
        env: Env,
    ) -> Result<Shown, Failure> {
        let args = Array::of3(&bytes(body), &bytes(response), &place(network, env));
        Ok(self.shown(&self.call("checkSolverResponse", args, REQUESTS).await?, "response"))
    }

    pub(crate) async fn backtest(&self, lines: &Upload) -> Result<Shown, Failure> {
        let texts = self.call("renderBacktest", Array::of1(&bytes(lines)), REQUESTS).await?;
        Ok(self.shown(&texts, "backtest"))
    }

    async fn ask(&self, question: Question, args: Array, subject: &str) -> Result<Shown, Failure> {
        let (tool, kind) = match question {
            Question::Competition => ("auditAuction", "auction"),
            Question::Caps => ("replayPenaltyCaps", "penalty-caps"),
        };
        Ok(self.shown(&self.call(tool, args, REQUESTS).await?, &format!("{kind}-{subject}")))
    }

    /// `counted` names what the tool's progress counts.
    async fn call(&self, tool: &str, args: Array, counted: &'static str) -> Result<Array, Failure> {
        let endpoints = serde_json::to_string(&self.settings).unwrap_or_default();
        let progress = self.progress;
        let tell =
            move |done: f64, all: f64| jobs::tell(progress, done as u64, all as u64, counted);
        let tell = Closure::<dyn Fn(f64, f64)>::new(tell).into_js_value();
        let running = AbortOnDrop::new().map_err(failure)?;
        let texts = run_tool(tool, args, &endpoints, tell, running.signal()).await;
        Ok(texts.map_err(failure)?.unchecked_into())
    }

    fn shown(&self, texts: &Array, file_stem: &str) -> Shown {
        let is_custom = self.settings.iter().any(|settings| settings.urls().next().is_some());
        let download = |label: &'static str, index| {
            let content = texts.get(index);
            let name = format!("{file_stem}.{}", label.to_ascii_lowercase());
            content.is_truthy().then(|| Download {
                label,
                name,
                content: Rc::new(move || text(content.clone())),
            })
        };
        Shown {
            downloads: download("JSON", 0).into_iter().chain(download("HTML", 1)).collect(),
            html: text(texts.get(2)),
            title: text(texts.get(3)),
            notice: is_custom.then(|| "Custom endpoints were used for this result.".to_owned()),
            ..Shown::default()
        }
    }
}

fn place(network: Network, env: Env) -> JsValue {
    format!(r#"{{"network":"{network}","env":"{env}"}}"#).into()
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
