//! Posting alerts. The URL may hold a key, so no message shows it.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use cowitness_core::audit::Event;
use reqwest::header::CONTENT_TYPE;
use serde::Serialize;

use crate::transport;

const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Webhook {
    url: reqwest::Url,
    client: reqwest::Client,
}

/// Slack shows `text`, and Discord `content`.
#[derive(Serialize)]
struct Alert<'a> {
    text: &'a str,
    content: &'a str,
    #[serde(flatten)]
    event: &'a Event,
}

impl Webhook {
    pub(super) fn new(url: &str) -> anyhow::Result<Self> {
        let url = reqwest::Url::parse(url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("--webhook is not an http:// or https:// URL")?;
        Ok(Self {
            url,
            client: transport::client().timeout(TIMEOUT).build().context("cannot set up HTTP")?,
        })
    }

    pub(super) async fn post(&self, event: &Event) -> anyhow::Result<()> {
        let headline = event.headline();
        let body = serde_json::to_vec(&Alert { text: &headline, content: &headline, event })?;
        let request =
            self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body);
        let response = request.send().await.map_err(|error| match error.is_timeout() {
            true => anyhow!("no answer in time"),
            false => anyhow!("no connection"),
        })?;
        ensure!(response.status().is_success(), "HTTP {}", response.status().as_u16());
        Ok(())
    }
}
