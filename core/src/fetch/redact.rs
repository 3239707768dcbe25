//! Keeping the keys in an endpoint's URL and headers out of every output.

use std::cmp::Reverse;
use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use bytes::Bytes;
use http::Uri;

/// The shortest piece of a URL that is taken for a key. Shorter ones are words such as `v2`.
const SHORTEST_KEY: usize = 5;

/// The shortest key that is hidden in a response. A shorter one could occur there by chance.
const SHORTEST_KEY_IN_DATA: usize = 8;

/// A header whose name holds one of these carries a credential.
const CREDENTIAL_HEADERS: [&str; 7] = ["auth", "key", "token", "secret", "pass", "cookie", "sign"];

/// What a request holds that may be secret, in each form in which a server may repeat it: a URL's
/// credentials, subdomains, path and query, and the values of headers.
#[derive(Clone, Default)]
pub struct Secrets(Vec<Secret>);

#[derive(Clone)]
struct Secret {
    /// In lower case.
    text: String,
    /// Whether it is a credential or looks like one, rather than like a word or a number.
    is_key: bool,
}

fn decoded(piece: &str) -> String {
    percent_encoding::percent_decode_str(piece).decode_utf8_lossy().into()
}

/// Whether a piece of a path is a short lower-case word, as routes are.
fn is_route(segment: &str) -> bool {
    segment.len() <= 12 && segment.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'))
}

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

        let mut secrets = Self::default();
        let pieces = [subdomains, uri.path(), uri.query().unwrap_or("")];
        let pieces = pieces.into_iter().flat_map(|piece| piece.split(['.', '/', '&', '=']));
        for piece in pieces.filter(|piece| piece.len() >= SHORTEST_KEY) {
            secrets.add(piece, false);
        }
        if let Some((credentials, _)) = uri.authority().and_then(|it| it.as_str().rsplit_once('@'))
        {
            let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
            secrets.add(user, password.is_empty());
            secrets.add(password, true);
            // They are sent in this form, as the header `Authorization: Basic …`.
            let sent = STANDARD_NO_PAD.encode(format!("{}:{}", decoded(user), decoded(password)));
            secrets.add(&sent, true);
        }
        (name, secrets)
    }

    /// The secrets of a request to `url` with these names and values of headers.
    pub fn of_request<'a>(
        url: &str,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let mut secrets = url.parse().map_or_else(|_| Self::default(), |uri| Self::split(&uri).1);
        for (name, value) in headers {
            let name = name.to_ascii_lowercase();
            let is_credential = CREDENTIAL_HEADERS.iter().any(|word| name.contains(word));
            let pieces = value.split([' ', ',', ';', '=', '"']).chain([value]);
            for piece in pieces.filter(|piece| piece.len() >= SHORTEST_KEY_IN_DATA) {
                secrets.add(piece, is_credential);
            }
            // A server that refuses a login may name the user and password that it decoded.
            let login = value.strip_prefix("Basic ").map(|it| it.trim().trim_end_matches('='));
            let login = login.and_then(|encoded| STANDARD_NO_PAD.decode(encoded).ok());
            if let Some((_, password)) =
                login.as_deref().and_then(|login| str::from_utf8(login).ok()?.split_once(':'))
            {
                secrets.add(password, true);
            }
        }
        secrets
    }

    /// Adds `piece` as it was given, percent-decoded, and as JSON may escape it.
    fn add(&mut self, piece: &str, is_credential: bool) {
        let plain = decoded(piece).to_ascii_lowercase();
        let is_address = plain.len() == 42 && plain.starts_with("0x");
        let is_words = plain.split(['-', '_']).all(is_route);
        let is_ordinary = is_words || plain.bytes().all(|byte| byte.is_ascii_digit());
        let is_key = !is_address && (is_credential || !is_ordinary);
        let escaped = plain.replace('\\', r"\\").replace('"', r#"\""#);
        for text in [piece.to_ascii_lowercase(), escaped.replace('/', r"\/"), escaped, plain] {
            let is_known = self.0.iter().any(|known| known.text == text && known.is_key == is_key);
            if !text.is_empty() && !is_known {
                self.0.push(Secret { text, is_key });
            }
        }
        // The longest go first, since one may hold another.
        self.0.sort_by_key(|secret| Reverse(secret.text.len()));
    }

    /// `text` with `***` for each of the chosen secrets, in any case.
    fn hide(&self, mut text: Bytes, is_chosen: impl Fn(&Secret) -> bool) -> Bytes {
        for secret in self.0.iter().filter(|secret| is_chosen(secret)) {
            let lower = text.to_ascii_lowercase();
            let mut hidden = Vec::new();
            let mut done = 0;
            for start in memchr::memmem::find_iter(&lower, secret.text.as_bytes()) {
                hidden.extend(text.slice(done..start));
                hidden.extend(b"***");
                done = start + secret.text.len();
            }
            if done > 0 {
                hidden.extend(text.slice(done..));
                text = hidden.into();
            }
        }
        text
    }

    /// A message without the secrets.
    pub fn scrub(&self, message: &str) -> String {
        String::from_utf8_lossy(&self.hide(message.to_owned().into(), |_| true)).into_owned()
    }

    /// A node's response without the secrets. A node may echo its key, and bundles store responses.
    pub(super) fn scrub_body(&self, body: Bytes) -> Bytes {
        self.hide(body, |secret| secret.text.len() >= SHORTEST_KEY_IN_DATA)
    }

    /// The response of an API or a solver without the keys. Words, numbers and addresses of the
    /// request stay, since the response may hold them as data.
    pub fn scrub_document(&self, body: Bytes) -> Bytes {
        self.hide(body, |secret| secret.is_key && secret.text.len() >= SHORTEST_KEY_IN_DATA)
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
    masked_with(url, is_route)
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

    #[test]
    fn a_login_is_hidden_in_the_form_in_which_it_was_sent() {
        // The first is "ada:open sesame", and the second "only-a-token:".
        for (login, sent) in
            [("ada:open%20sesame", "YWRhOm9wZW4gc2VzYW1l"), ("only-a-token", "b25seS1hLXRva2VuOg")]
        {
            let secrets = Secrets::of_request(&format!("http://{login}@127.0.0.1:1"), []);
            assert_eq!(secrets.scrub(&format!("no: Basic {sent}")), "no: Basic ***");
            assert_eq!(secrets.scrub_body(format!("[\"{sent}\"]").into()), "[\"***\"]");
        }
    }

    #[test]
    fn a_document_loses_its_keys_and_keeps_its_data() {
        let address = format!("0x{}", "ab".repeat(20));
        let headers = [
            ("Authorization", "Basic YWRhOm9wZW4gc2VzYW1l"),
            ("X-Api-Key", "opensesame"),
            ("Cookie", "theme=dark; id=a1/b2+c3d4"),
            ("X-Token", address.as_str()),
            ("X-Mode", "fulfillment"),
        ];
        let secrets = Secrets::of_request("http://127.0.0.1/solutions/10000000/Key9Key9", headers);
        let data = format!(r#"{{"solutions":["fulfillment","10000000","{address}"]}}"#);
        assert_eq!(secrets.scrub_document(data.clone().into()), data);
        let echo = b"\xff open sesame, OPENSESAME, a1\\/b2+c3d4, /key9key9/solve";
        assert_eq!(
            secrets.scrub_document(Bytes::from_static(echo)),
            &b"\xff ***, ***, ***, /***/solve"[..]
        );
    }
}
