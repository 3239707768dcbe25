//! How the page's script calls a view.
//!
//! `web/page/views.js` downloads the view's file and calls its export `show`, which is [`serve`].
//! The question and the result cross as JSON.

use std::pin::pin;

use cowitness_host::{Failure, Settings, json};
use futures_util::future::{Either, select};
use js_sys::{Array, Promise, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::context::Context;
use crate::shown::{Download, Shown};

/// A question that one WebAssembly file answers.
pub trait View: Serialize + DeserializeOwned {
    /// The name under which the page loads the binary that [exports](crate::export) it.
    const NAME: &str;

    /// Answers the question. `files` are the user's files that go with it.
    fn show(
        self,
        files: Vec<Vec<u8>>,
        context: &Context,
    ) -> impl Future<Output = Result<Shown, Failure>>;
}

/// Makes a binary the WebAssembly file of a [`View`].
#[macro_export]
macro_rules! export {
    ($view:ty) => {
        /// What `web/page/views.js` calls.
        #[wasm_bindgen::prelude::wasm_bindgen]
        pub async fn show(
            call: $crate::call::Call,
        ) -> Result<js_sys::Array, wasm_bindgen::JsValue> {
            Ok($crate::call::serve::<$view>(call).await?)
        }
    };
}

/// A question with the name of its view, which the script passes on without reading it.
#[derive(Serialize)]
pub(crate) struct Ask {
    view: &'static str,
    /// As JSON.
    question: String,
}

impl Ask {
    pub(crate) fn new<V: View>(question: &V) -> Result<Self, Failure> {
        Ok(Self { view: V::NAME, question: json(question)? })
    }
}

#[wasm_bindgen]
extern "C" {
    /// One call of the page.
    pub type Call;
    #[wasm_bindgen(method, getter)]
    fn question(this: &Call) -> String;
    /// The JSON of the endpoint settings, or of the failure to read them.
    #[wasm_bindgen(method, getter)]
    fn settings(this: &Call) -> String;
    #[wasm_bindgen(method, getter)]
    fn files(this: &Call) -> Vec<Uint8Array>;
    #[wasm_bindgen(method)]
    fn progress(this: &Call, line: String);
    /// Resolves once the page no longer wants the result.
    #[wasm_bindgen(method, getter)]
    fn cancelled(this: &Call) -> Promise;
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum GivenSettings {
    Settings(Settings),
    Failure { code: String, message: String },
}

/// Answers one call of the page.
pub async fn serve<V: View>(call: Call) -> Result<Array, Failure> {
    let question: V = parse(&call.question())?;
    let settings = match parse(&call.settings())? {
        GivenSettings::Settings(settings) => Ok(settings),
        GivenSettings::Failure { code, message } => Err(Failure::new(&code, message)),
    };
    let files = call.files().iter().map(Uint8Array::to_vec).collect();
    let cancelled = JsFuture::from(call.cancelled());
    let context = Context { settings, progress: Box::new(move |line| call.progress(line)) };
    match select(cancelled, pin!(question.show(files, &context))).await {
        Either::Left(_) => Err(Failure::new("aborted", "the check was cancelled")),
        Either::Right((shown, _)) => pack(shown),
    }
}

/// A result as `[its JSON, ...downloads]`, where a download is `[label, name, function]`.
fn pack(result: Result<Shown, Failure>) -> Result<Array, Failure> {
    let packed = Array::of1(&json(&result)?.into());
    for Download { label, name, content } in result.into_iter().flat_map(|shown| shown.downloads) {
        let content: Box<dyn Fn() -> Result<String, JsValue>> = Box::new(move || Ok(content()?));
        let content = Closure::wrap(content).into_js_value();
        packed.push(&Array::of3(&label.into(), &name.into(), &content));
    }
    Ok(packed)
}

/// The files of a question that needs exactly `N` of them.
pub(crate) fn exactly<const N: usize>(files: Vec<Vec<u8>>) -> Result<[Vec<u8>; N], Failure> {
    files.try_into().map_err(|_| mismatch())
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|_| mismatch())
}

/// The two sides can disagree only if the site was updated while the page was open.
fn mismatch() -> Failure {
    Failure::new("load_failed", "this page has been updated since it was opened; reload it")
}
