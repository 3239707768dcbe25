//! Where endpoint settings come from: this browser's storage, or else the site's `config.json`.
//!
//! Never the address bar, so that a shared link cannot choose who vouches for it.

use cowitness_host::{Failure, Settings};
use gloo_net::http::Response;
use leptos::prelude::window;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Storage, Url};

use crate::frame;

/// The number is the version of the stored format.
const KEY: &str = "cowitness.endpoints.1";

/// A `config.json` that cannot be read is a failure, since it may have switched public hosts off.
pub(crate) async fn of_site() -> Result<Settings, Failure> {
    let unusable = |cause: &str| {
        Failure::new("bad_options", format!("this site's config.json is unusable ({cause})"))
    };
    let answer = JsFuture::from(frame::site_config()).await;
    let answer = answer.map_err(|_| unusable("no answer; check your connection, and reload"))?;
    let response = Response::from(answer.unchecked_into::<web_sys::Response>());
    let is_page = response.headers().get("Content-Type").is_some_and(|kind| kind.contains("html"));
    match response.status() {
        // How static hosts say that there is no such file.
        403 | 404 | 410 => Ok(Settings::default()),
        200 if is_page => Ok(Settings::default()),
        200 => {
            let text = response.text().await.map_err(|_| unusable("it was cut off"))?;
            Settings::from_json(&text).map_err(|failure| unusable(&failure.message))
        }
        status => Err(unusable(&format!("HTTP {status}"))),
    }
}

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

pub(crate) fn stored() -> Option<Result<Settings, Failure>> {
    Some(Settings::from_json(&storage()?.get_item(KEY).ok()??))
}

/// Stores settings, or forgets them. It is false where the browser allows no storage.
pub(crate) fn store(settings: Option<&Settings>) -> bool {
    storage().is_some_and(|storage| match settings.map(serde_json::to_string) {
        Some(json) => json.is_ok_and(|json| storage.set_item(KEY, &json).is_ok()),
        None => storage.remove_item(KEY).is_ok(),
    })
}

/// Refuses what the core would, and what the Content-Security-Policy would block without a word.
pub(crate) fn check(settings: &Settings) -> Result<(), Failure> {
    settings.sources()?;
    let own_origin = window().origin();
    let is_blocked = |url: &Url| {
        url.protocol() == "http:"
            && !["localhost", "127.0.0.1"].contains(&url.hostname().as_str())
            && url.origin() != own_origin
    };
    if settings.urls().filter_map(|url| Url::new(url).ok()).any(|url| is_blocked(&url)) {
        let rule = "this page may use http:// only for localhost and 127.0.0.1";
        return Err(Failure::new("bad_options", format!("{rule}; give an https:// URL")));
    }
    Ok(())
}
