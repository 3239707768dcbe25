//! Posting an alert. The URL may hold a key, so no message shows it.

use serde::Serialize;

use crate::audit::Event;
use crate::fetch::{Millis, Request, RequestId, TransportError};
use crate::runs::context::Context;

const TIMEOUT: Millis = 10_000;
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// An event with its headline, which Slack shows from `text` and Discord from `content`.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Alert<'a> {
    text: &'a str,
    content: &'a str,
    #[serde(flatten)]
    event: &'a Event,
}

/// The error says why the alert was not taken.
pub(super) async fn post<E>(context: &Context<E>, url: &str, event: &Event) -> Result<(), String> {
    let headline = event.headline();
    let body = serde_json::to_string(&Alert { text: &headline, content: &headline, event });
    let request = Request {
        id: RequestId(0),
        url: url.to_owned(),
        body: Some(body.map_err(|error| error.to_string())?),
        timeout: TIMEOUT,
        max_bytes: MAX_ANSWER_BYTES,
    };
    match context.send(request).await {
        Ok(response) if (200..300).contains(&response.status) => Ok(()),
        Ok(response) => Err(format!("HTTP {}", response.status)),
        Err(TransportError::TimedOut) => Err("no answer in time".to_owned()),
        Err(TransportError::TooLarge) => Err("its answer is too large".to_owned()),
        Err(TransportError::Failed(_)) => Err("no connection".to_owned()),
    }
}
