//! The browser's focus, clipboard and downloads.

use js_sys::{Array, Reflect};
use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlAnchorElement, HtmlElement, Url};

pub(crate) fn focus(id: &str) {
    if let Some(element) = document().get_element_by_id(id) {
        let _ = element.unchecked_into::<HtmlElement>().focus();
    }
}

/// Copies text, or shows it for copying by hand where the clipboard is out of reach.
pub(crate) async fn copy(text: &str) -> bool {
    let navigator = window().navigator();
    // Pages served over plain HTTP have none.
    let is_copied = Reflect::has(&navigator, &"clipboard".into()) == Ok(true)
        && JsFuture::from(navigator.clipboard().write_text(text)).await.is_ok();
    if !is_copied {
        let _ = window().prompt_with_message_and_default("Copy this:", text);
    }
    is_copied
}

pub(crate) fn download(name: &str, content: &str) -> Result<(), JsValue> {
    let blob = Blob::new_with_str_sequence(&Array::of1(&content.into()))?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    // Some browsers read the blob only once the user has chosen a folder.
    let release = move || drop(Url::revoke_object_url(&url));
    set_timeout(release, std::time::Duration::from_secs(300));
    Ok(())
}
