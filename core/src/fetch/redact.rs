//! Keeping the keys in an endpoint's URL out of every output.

use std::cmp::Reverse;
use std::net::IpAddr;

use bytes::Bytes;
use http::Uri;

/// The shortest piece of a URL that is taken for a key. Shorter ones are words such as `v2`.
const SHORTEST_KEY: usize = 5;

/// The shortest key that is hidden in a response. A shorter one could occur there by chance.
const SHORTEST_KEY_IN_DATA: usize = 8;

/// The parts of a URL that may be secret: credentials, subdomains, path and query.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// A name for the endpoint that is safe to show, and what it leaves out.
    pub(super) fn split(uri: &Uri) -> (String, Self) {
        let host = uri.host().unwrap_or("");
        let is_address = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let shown_labels = if host.to_ascii_lowercase().ends_with(".localhost") { 1 } else { 2 };
        let cut = host.rmatch_indices('.').nth(shown_labels - 1).filter(|_| !is_address);
        let (subdomains, domain) = host.split_at(cut.map_or(0, |(dot, _)| dot));
        let name = format!(
            "{}://{}{}{}",
            uri.scheme_str().unwrap_or("").to_ascii_lowercase(),
            if subdomains.is_empty() { "" } else { "*" },
            domain.to_ascii_lowercase(),
            uri.port().map_or(String::new(), |port| format!(":{port}")),
        );

        let credentials = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
        let pieces = [subdomains, uri.path(), uri.query().unwrap_or("")];
        let mut secrets: Vec<String> = pieces
            .into_iter()
            .flat_map(|piece| piece.split(['.', '/', '&', '=']))
            .filter(|piece| piece.len() >= SHORTEST_KEY)
            .chain(credentials.into_iter().flat_map(|(credentials, _)| credentials.split(':')))
            .flat_map(|piece| {
                [
                    piece.to_owned(),
                    percent_encoding::percent_decode_str(piece).decode_utf8_lossy().into(),
                ]
            })
            .map(|piece| piece.to_ascii_lowercase())
            .filter(|piece| !piece.is_empty())
            .collect();
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        (name, Self(secrets))
    }

    /// `text` with `***` for each secret of at least `shortest` bytes, in any case.
    fn hide(&self, text: &str, shortest: usize) -> String {
        let mut text = text.to_owned();
        for secret in self.0.iter().filter(|secret| secret.len() >= shortest) {
            let mut hidden = String::new();
            let mut done = 0;
            for (start, _) in text.to_ascii_lowercase().match_indices(secret.as_str()) {
                hidden.push_str(text.get(done..start).unwrap_or(""));
                hidden.push_str("***");
                done = start + secret.len();
            }
            hidden.push_str(text.get(done..).unwrap_or(""));
            text = hidden;
        }
        text
    }

    /// A message without the secrets.
    pub(super) fn scrub(&self, message: &str) -> String {
        self.hide(message, 0)
    }

    /// A response without the secrets. An endpoint may echo its key, and bundles store responses.
    pub(super) fn scrub_body(&self, body: Bytes) -> Bytes {
        match self
            .0
            .first()
            .filter(|longest| longest.len() >= SHORTEST_KEY_IN_DATA)
            .map(|_| str::from_utf8(&body))
        {
            Some(Ok(text)) => self.hide(text, SHORTEST_KEY_IN_DATA).into(),
            _ => body,
        }
    }
}

fn masked_with(url: &str, is_safe: impl Fn(&str) -> bool) -> String {
    let Ok(uri) = url.trim().parse::<Uri>() else { return "***".to_owned() };
    let shown = |segment| {
        if str::len(segment) < SHORTEST_KEY || is_safe(segment) { segment } else { "***" }
    };
    let path: Vec<_> = uri.path().trim_end_matches('/').split('/').map(shown).collect();
    format!("{}{}{}", Secrets::split(&uri).0, path.join("/"), uri.query().map_or("", |_| "?***"))
}

/// A node's URL with `***` in place of whatever may be a key, for a command that is printed.
pub fn masked_node(url: &str) -> String {
    masked_with(url, |_| false)
}

/// The same for any other service, whose path is made of routes: short lower-case words stay.
pub fn masked(url: &str) -> String {
    masked_with(url, |segment| {
        segment.len() <= 12 && segment.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_key_survives() {
        let urls = [
            ("https://eth.g.example.com/v2/Sesame42", "https://*.example.com"),
            ("https://sesame42.example.org:8443", "https://*.example.org:8443"),
            ("http://sesame42.localhost:8545", "http://*.localhost:8545"),
            ("HTTP://user:Sesame42@127.0.0.1:8545/", "http://127.0.0.1:8545"),
            ("http://[::1]:1/rpc?key=Ses%61me42", "http://[::1]:1"),
        ];
        for (url, shown) in urls {
            let (name, secrets) = Secrets::split(&url.parse().unwrap());
            assert_eq!(name, shown);
            assert_eq!(
                secrets.scrub("WSS://x/SESAME42: bad key Sesame42"),
                "WSS://x/***: bad key ***",
                "{url}"
            );
            assert_eq!(
                secrets.scrub_body(Bytes::from(r#"{"key":"Sesame42"}"#)),
                r#"{"key":"***"}"#
            );
        }
    }
}
