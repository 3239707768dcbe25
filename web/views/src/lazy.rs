//! Views that are WebAssembly files of their own, so that a trader's first verdict never waits for
//! their code.
//!
//! The page calls [`show`]. `web/views.js` downloads the view's file and calls its one export, which
//! is [`serve`]. The two sides share no memory, so the question and the result cross as JSON.

use std::pin::pin;
use std::rc::Rc;

use cowitness_host::{Failure, Settings, json};
use futures_util::future::{Either, select};
use js_sys::{Array, Function, Promise, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::context::Context;
use crate::shown::{Download, Shown};

/// A question for a view that is downloaded on first use.
pub trait LazyView: Serialize + DeserializeOwned {
    /// The name of the binary that [exports](crate::export) it.
    const BINARY: &str;

    /// Answers the question. `files` are the user's files that go with it.
    fn show(
        self,
        files: Vec<Vec<u8>>,
        context: &Context,
    ) -> impl Future<Output = Result<Shown, Failure>>;
}

/// Makes a binary the WebAssembly file of a [`LazyView`].
#[macro_export]
macro_rules! export {
    ($view:ty) => {
        /// What `web/views.js` calls.
        #[wasm_bindgen::prelude::wasm_bindgen]
        pub async fn show(
            call: $crate::lazy::Call,
        ) -> Result<js_sys::Array, wasm_bindgen::JsValue> {
            Ok($crate::lazy::serve::<$view>(call).await?)
        }
    };
}

/// The part of a [`Call`] that is JSON.
#[derive(Serialize, Deserialize)]
struct Request<V> {
    view: V,
    settings: Result<Settings, Failure>,
}

#[wasm_bindgen(raw_module = "./views.js")]
extern "C" {
    #[wasm_bindgen(js_name = preloadView)]
    fn preload_view(binary: &str);

    /// Has the browser store the page with all its views.
    #[wasm_bindgen(js_name = keepForOffline)]
    pub fn keep_for_offline();

    #[wasm_bindgen(catch, js_name = showView)]
    async fn show_view(
        binary: &str,
        request: &str,
        files: Array,
        progress: JsValue,
        cancelled: Promise,
    ) -> Result<JsValue, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    /// The arguments of `showView`, as the view gets them.
    pub type Call;
    #[wasm_bindgen(method, getter)]
    fn request(this: &Call) -> String;
    #[wasm_bindgen(method, getter)]
    fn files(this: &Call) -> Vec<Uint8Array>;
    #[wasm_bindgen(method)]
    fn progress(this: &Call, line: String);
    /// Resolves once the page no longer wants the result.
    #[wasm_bindgen(method, getter)]
    fn cancelled(this: &Call) -> Promise;
}

/// Starts a view's download, so that it is over by the time that its form has been filled in.
pub fn preload<V: LazyView>() {
    preload_view(V::BINARY);
}

/// The page's side: downloads the view, and asks it. Dropping the future cancels the view's work.
pub async fn show<V: LazyView>(
    view: V,
    files: &[&[u8]],
    context: Context,
) -> Result<Shown, Failure> {
    let request = json(&Request { view, settings: context.settings })?;
    let files = files.iter().map(|bytes| Uint8Array::from(*bytes)).collect();
    let progress = Closure::wrap(context.progress).into_js_value();
    let mut on_drop = CancelOnDrop(None);
    let cancelled = Promise::new(&mut |resolve, _| on_drop.0 = Some(resolve));
    unpack(show_view(V::BINARY, &request, files, progress, cancelled).await?.unchecked_into())
}

struct CancelOnDrop(Option<Function>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Some(resolve) = &self.0 {
            // Resolving a promise never throws.
            let _ = resolve.call0(&JsValue::UNDEFINED);
        }
    }
}

/// The view's side: answers one call of the page.
pub async fn serve<V: LazyView>(call: Call) -> Result<Array, Failure> {
    let Request::<V> { view, settings } = parse(&call.request())?;
    let files = call.files().iter().map(Uint8Array::to_vec).collect();
    let cancelled = JsFuture::from(call.cancelled());
    let context = Context { settings, progress: Box::new(move |line| call.progress(line)) };
    match select(cancelled, pin!(view.show(files, &context))).await {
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

fn unpack(packed: Array) -> Result<Shown, Failure> {
    let mut shown = parse::<Result<Shown, Failure>>(&text(packed.shift())?)??;
    for download in packed.iter().map(JsCast::unchecked_into::<Array>) {
        let content: Function = download.get(2).unchecked_into();
        shown.downloads.push(Download {
            label: text(download.get(0))?,
            name: text(download.get(1))?,
            content: Rc::new(move || text(content.call0(&JsValue::UNDEFINED)?)),
        });
    }
    Ok(shown)
}

/// The files of a question that needs exactly `N` of them.
pub(crate) fn exactly<const N: usize>(files: Vec<Vec<u8>>) -> Result<[Vec<u8>; N], Failure> {
    files.try_into().map_err(|_| mismatch())
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|_| mismatch())
}

fn text(value: JsValue) -> Result<String, Failure> {
    value.as_string().ok_or_else(mismatch)
}

/// The two sides can disagree only if the site was updated while the page was open.
fn mismatch() -> Failure {
    Failure::new("load_failed", "this page has been updated since it was opened; reload it")
}
