//! One request through `fetch`, within its limits of time and size.

use std::pin::pin;

use cowitness_core::fetch::{Request, Response, TransportError};
use futures_util::future::{Either, select};
use gloo_net::http::{self, Method, RequestBuilder};
use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, AbortSignal, ReadableStreamDefaultReader, ReadableStreamReadResult,
    ReferrerPolicy, RequestRedirect, Url,
};

/// A browser hides from a page why a request failed.
const NO_ANSWER: &str = "unreachable, or closed to web pages by CORS";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn btoa(bytes: &str) -> Result<String, JsValue>;
    fn unescape(percent_encoded: &str) -> String;
}

/// Aborts its signal when it is dropped.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub(crate) async fn send(
    fetch: Option<&Function>,
    request: Request,
) -> Result<Response, TransportError> {
    let controller = AbortController::new().map(AbortOnDrop).map_err(failed)?;
    let exchange = async {
        let outgoing = build(&request, &controller.0.signal())?;
        let response = match fetch {
            Some(fetch) => call(fetch, outgoing).await.map_err(failed)?,
            None => outgoing.send().await.map_err(|_| failure(NO_ANSWER))?,
        };
        let body = read(&response, request.max_bytes).await?;
        let retry_after = response.headers().get("Retry-After");
        Ok(Response::new(response.status(), body).with_retry_after(retry_after.as_deref()))
    };
    match select(pin!(exchange), super::sleep(request.timeout)).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err(TransportError::TimedOut),
    }
}

fn build(request: &Request, signal: &AbortSignal) -> Result<http::Request, TransportError> {
    // `fetch` refuses a URL with a password in it, which is how some nodes take their key.
    let url = Url::new(&request.url).map_err(|_| failure("the URL is malformed"))?;
    let credentials = format!("{}:{}", url.username(), url.password());
    url.set_username("");
    url.set_password("");
    let mut builder = RequestBuilder::new(&url.href())
        .abort_signal(Some(signal))
        .referrer_policy(ReferrerPolicy::NoReferrer)
        // A redirect would lead to a host that the user did not choose.
        .redirect(RequestRedirect::Error);
    if credentials != ":" {
        let token = btoa(&unescape(&credentials)).map_err(failed)?;
        builder = builder.header("Authorization", &format!("Basic {token}"));
    }
    let built = match &request.body {
        Some(json) => {
            builder.method(Method::POST).header("Content-Type", "application/json").body(json)
        }
        None => builder.build(),
    };
    built.map_err(|error| failure(&error.to_string()))
}

async fn call(fetch: &Function, request: http::Request) -> Result<http::Response, JsValue> {
    let promise = fetch.call1(&JsValue::UNDEFINED, &web_sys::Request::from(request))?;
    let response = JsFuture::from(Promise::resolve(&promise)).await?;
    Ok(response.dyn_into::<web_sys::Response>()?.into())
}

/// Chunk by chunk, so that an endless or inflating body is cut off at the limit.
async fn read(response: &http::Response, max_bytes: usize) -> Result<Vec<u8>, TransportError> {
    let mut body = Vec::new();
    let Some(stream) = response.body() else { return Ok(body) };
    let reader = ReadableStreamDefaultReader::new(&stream).map_err(failed)?;
    loop {
        let step = JsFuture::from(reader.read()).await.map_err(failed)?;
        let chunk = step.unchecked_into::<ReadableStreamReadResult>().get_value();
        let Some(chunk) = chunk.dyn_ref::<Uint8Array>() else { return Ok(body) };
        if chunk.length() as usize > max_bytes - body.len() {
            return Err(TransportError::TooLarge);
        }
        body.extend(chunk.to_vec());
    }
}

fn failure(cause: &str) -> TransportError {
    TransportError::Failed(cause.to_owned())
}

/// The innermost cause is the one that a user can act on.
fn failed(thrown: JsValue) -> TransportError {
    let causes = std::iter::successors(thrown.dyn_into::<js_sys::Error>().ok(), |error| {
        error.cause().dyn_into().ok()
    });
    let messages = causes.take(8).map(|error| String::from(error.message()));
    match messages.filter(|message| !message.is_empty()).last() {
        // How Chromium, Firefox and Safari word it.
        Some(message)
            if !["Failed to fetch", "NetworkError", "Load failed"]
                .iter()
                .any(|opaque| message.starts_with(opaque)) =>
        {
            TransportError::Failed(message)
        }
        _ => failure(NO_ANSWER),
    }
}
