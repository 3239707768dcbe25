//! One pass over a JSON document that checks it, writes its canonical form and reports where its
//! outer values lie.
//!
//! The canonical form is what cow-backtester hashes and archives: sorted keys, no whitespace, ASCII
//! only. Bodies run to megabytes, so nothing is decoded that can be copied. The crate is compiled for
//! size, so the few functions that run for every member of a body are inlined by force.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

const MAX_DEPTH: usize = 64;
/// Values nested deeper than this are not reported.
const REPORTED_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("not valid JSON at byte {0}")]
    Syntax(usize),
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

/// A value, reported after all that it holds.
pub(crate) struct Place<'a> {
    /// 1 for a member of the outermost object.
    pub(crate) depth: usize,
    /// The key at depth 1 under which it lies.
    pub(crate) section: &'a str,
    /// Empty for an element of an array.
    pub(crate) key: &'a str,
    pub(crate) span: Range<usize>,
}

/// A document's canonical form. Its outermost members stay where they were written, since putting
/// them in order would copy everything once more.
pub(crate) struct Canonical {
    text: Vec<u8>,
    pieces: Vec<Range<usize>>,
}

impl Canonical {
    /// Its bytes, in order.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().filter_map(|piece| self.text.get(piece.clone()))
    }

    /// All of it in one piece.
    #[cfg(any(test, feature = "fuzzing"))]
    pub(crate) fn to_vec(&self) -> Vec<u8> {
        self.pieces().collect::<Vec<_>>().concat()
    }

    pub(crate) fn is_empty_value(&self) -> bool {
        matches!(&*self.text, b"{}" | b"[]" | b"null" | b"\"\"")
    }
}

/// Where the canonical text of a member lies.
enum Text {
    /// It needs no change, so it has not been copied yet.
    Input(Range<usize>),
    Output(Range<usize>),
}

struct Member<'a> {
    /// The key's first 16 bytes, padded with zeros. They settle nearly every comparison.
    prefix: u128,
    key: Cow<'a, str>,
    text: Text,
}

impl Member<'_> {
    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        self.prefix.cmp(&other.prefix).then_with(|| self.key.cmp(&other.key))
    }
}

/// The [`Member::prefix`] of a key that is the first `length` of `bytes`.
#[inline(always)]
fn prefix(bytes: &[u8], length: usize) -> u128 {
    let first = match bytes.first_chunk() {
        Some(first) => u128::from_be_bytes(*first),
        None => bytes.iter().zip((0..16).rev()).map(|(b, at)| u128::from(*b) << (8 * at)).sum(),
    };
    if length < 16 { first & !(u128::MAX >> (8 * length)) } else { first }
}

/// Whether the positions in `order` list all of `members`, by rising key.
fn sorts(order: &[usize], members: &[Member<'_>]) -> bool {
    let mut before: Option<&Member<'_>> = None;
    for at in order {
        let Some(member) = members.get(*at) else { return false };
        if before.replace(member).is_some_and(|before| before.compare(member).is_ge()) {
            return false;
        }
    }
    order.len() == members.len()
}

struct Walker<'a, V> {
    text: &'a str,
    at: usize,
    out: Vec<u8>,
    /// The members of every object that is open.
    members: Vec<Member<'a>>,
    /// For each depth, the order of the last object's members. The next is usually alike.
    orders: [Vec<usize>; MAX_DEPTH],
    scratch: Vec<u8>,
    /// The output in its final order, once the outermost object has closed.
    pieces: Vec<Range<usize>>,
    section: String,
    visit: V,
}

pub(crate) fn canonical(json: &[u8], visit: impl FnMut(Place<'_>)) -> Result<Canonical, Malformed> {
    let text = simdutf8::compat::from_utf8(json)
        .map_err(|error| Malformed::Syntax(error.valid_up_to()))?;
    let mut walker = Walker {
        text,
        at: text.len() - text.trim_start_matches('\u{feff}').len(),
        out: Vec::with_capacity(json.len() + json.len() / 64),
        members: Vec::new(),
        orders: [const { Vec::new() }; MAX_DEPTH],
        scratch: Vec::new(),
        pieces: Vec::new(),
        section: String::new(),
        visit,
    };
    walker.value(0, "")?;
    if walker.peek().is_some() {
        return Err(walker.error());
    }
    let Walker { out: text, mut pieces, .. } = walker;
    let rest = if pieces.is_empty() { 0 } else { text.len() - 1 };
    pieces.push(rest..text.len());
    Ok(Canonical { text, pieces })
}

/// The number of leading bytes that stand for themselves in a canonical string.
#[inline(always)]
fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, _) = bytes.as_chunks::<8>();
    let mut run = 0;
    for word in words.iter().copied().map(u64::from_le_bytes) {
        // Each term sets the high bit of the first byte of its kind; later bytes do not matter.
        let equals = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let outside_ascii = word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES) | word;
        let special = (equals(b'"') | equals(b'\\') | outside_ascii) & (ONES * 0x80);
        if special != 0 {
            return run + special.trailing_zeros() as usize / 8;
        }
        run += 8;
    }
    let is_plain = |byte: &&u8| matches!(byte, 0x20..0x7f) && !matches!(byte, b'"' | b'\\');
    run + bytes.iter().skip(run).take_while(is_plain).count()
}

/// The length of the string that starts `bytes`, quotes included, if it is canonical as it stands.
#[inline(always)]
fn plain_string(bytes: &[u8]) -> Option<usize> {
    let [b'"', content @ ..] = bytes else { return None };
    let end = 1 + plain_run(content);
    (bytes.get(end) == Some(&b'"')).then_some(end + 1)
}

/// The same for any value that holds no others.
#[inline(always)]
fn plain_value(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'"', ..] => plain_string(bytes),
        [b'[', b']', ..] => Some(2),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(5),
        [b'1'..=b'9', ..] => {
            let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
            matches!(bytes.get(digits), Some(b',' | b'}')).then_some(digits)
        }
        _ => None,
    }
}

impl<'a, V: FnMut(Place<'_>)> Walker<'a, V> {
    fn error(&self) -> Malformed {
        Malformed::Syntax(self.at)
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The next byte after any whitespace.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Copies `byte` if it is next.
    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.at += 1;
            self.out.push(byte);
        }
        is_next
    }

    fn expect(&mut self, byte: u8) -> Result<(), Malformed> {
        if self.take(byte) { Ok(()) } else { Err(self.error()) }
    }

    fn value(&mut self, depth: usize, key: &str) -> Result<(), Malformed> {
        let first = self.peek();
        let start = self.at;
        match first {
            Some(b'"') => drop(self.string()?),
            Some(b'{' | b'[') if depth >= MAX_DEPTH => return Err(Malformed::TooDeep),
            Some(b'{') => self.object(depth)?,
            Some(b'[') => self.array(depth)?,
            _ => self.scalar()?,
        }
        self.report(depth, key, start);
        Ok(())
    }

    #[inline(always)]
    fn report(&mut self, depth: usize, key: &str, start: usize) {
        if depth <= REPORTED_DEPTH {
            (self.visit)(Place { depth, section: &self.section, key, span: start..self.at });
        }
    }

    fn array(&mut self, depth: usize) -> Result<(), Malformed> {
        self.expect(b'[')?;
        if self.take(b']') {
            return Ok(());
        }
        loop {
            self.value(depth + 1, "")?;
            if !self.take(b',') {
                return self.expect(b']');
            }
        }
    }

    fn object(&mut self, depth: usize) -> Result<(), Malformed> {
        self.expect(b'{')?;
        if self.take(b'}') {
            return Ok(());
        }
        let (first, content) = (self.members.len(), self.out.len());
        loop {
            let member = match self.plain_member(depth) {
                Some(member) => member,
                None => self.member(depth)?,
            };
            self.members.push(member);
            if self.peek() != Some(b',') {
                break;
            }
            self.at += 1;
        }
        self.write_members(depth, first, content);
        self.members.truncate(first);
        self.expect(b'}')
    }

    /// Nearly every member of a body is one of these.
    #[inline(always)]
    fn plain_member(&mut self, depth: usize) -> Option<Member<'a>> {
        let (rest, start) = (self.rest(), self.at);
        let key_length = plain_string(rest).filter(|_| depth > 0)?;
        let [b':', value @ ..] = rest.get(key_length..)? else { return None };
        let value_length = plain_value(value)?;
        let key = self.text.get(start + 1..start + key_length - 1)?;
        self.at += key_length + 1 + value_length;
        self.report(depth + 1, key, self.at - value_length);
        let prefix = prefix(rest.get(1..)?, key.len());
        Some(Member { prefix, key: Cow::Borrowed(key), text: Text::Input(start..self.at) })
    }

    fn member(&mut self, depth: usize) -> Result<Member<'a>, Malformed> {
        if self.peek() != Some(b'"') {
            return Err(self.error());
        }
        let start = self.out.len();
        let key = self.string()?;
        if depth == 0 {
            self.section = key.to_string();
        }
        self.expect(b':')?;
        self.value(depth + 1, &key)?;
        let prefix = prefix(key.as_bytes(), key.len());
        Ok(Member { prefix, key, text: Text::Output(start..self.out.len()) })
    }

    /// Writes the output from `content` on anew, in key order. Of equal keys the last is kept.
    fn write_members(&mut self, depth: usize, first: usize, content: usize) {
        let members = self.members.get(first..).unwrap_or_default();
        let Some(order) = self.orders.get_mut(depth) else { return };
        if !sorts(order, members) {
            let mut sorted: Vec<_> = members.iter().enumerate().rev().collect();
            sorted.sort_by(|(_, a), (_, b)| a.compare(b));
            sorted.dedup_by(|(_, a), (_, b)| a.compare(b).is_eq());
            *order = sorted.into_iter().map(|(at, _)| at).collect();
        }
        let sorted = order.iter().filter_map(|at| members.get(*at));
        if depth == 0 {
            let (mut before, comma) = (0..1, self.out.len()..self.out.len() + 1);
            self.out.push(b',');
            // No member at this depth is left in the input.
            for Member { text: Text::Input(span) | Text::Output(span), .. } in sorted {
                self.pieces.extend([std::mem::replace(&mut before, comma.clone()), span.clone()]);
            }
            return;
        }
        self.scratch.clear();
        self.scratch.extend_from_slice(self.out.get(content..).unwrap_or_default());
        self.out.truncate(content);
        for member in sorted {
            let text = match &member.text {
                Text::Input(span) => self.text.as_bytes().get(span.clone()),
                Text::Output(span) => self.scratch.get(span.start - content..span.end - content),
            };
            self.out.extend_from_slice(text.unwrap_or_default());
            self.out.push(b',');
        }
        self.out.pop();
    }

    /// Copies the string that starts here, and returns its value.
    fn string(&mut self) -> Result<Cow<'a, str>, Malformed> {
        let quoted =
            plain_string(self.rest()).and_then(|length| self.text.get(self.at..self.at + length));
        let Some(quoted) = quoted else {
            return self.escaped_string().map(Cow::Owned).ok_or(self.error());
        };
        self.out.extend_from_slice(quoted.as_bytes());
        self.at += quoted.len();
        Ok(Cow::Borrowed(quoted.trim_matches('"')))
    }

    /// Works in UTF-16, as JSON escapes do, so that half a surrogate pair survives.
    #[cold]
    fn escaped_string(&mut self) -> Option<String> {
        const SHORT: [(char, u16); 7] =
            [('"', 0x22), ('\\', 0x5c), ('b', 8), ('f', 12), ('n', 10), ('r', 13), ('t', 9)];
        let (mut chars, mut units) = (self.text.get(self.at + 1..)?.chars(), Vec::new());
        loop {
            match chars.next()? {
                '"' => break,
                '\0'..' ' => return None,
                '\\' => units.push(match chars.next()? {
                    '/' => 0x2f,
                    'u' => (0..4).try_fold(0, |unit, _| {
                        Some(unit << 4 | chars.next()?.to_digit(16)? as u16)
                    })?,
                    letter => SHORT.iter().find(|(known, _)| *known == letter)?.1,
                }),
                other => units.extend_from_slice(other.encode_utf16(&mut [0; 2])),
            }
        }
        self.at = self.text.len() - chars.as_str().len();
        self.out.push(b'"');
        for &unit in &units {
            match (SHORT.iter().find(|(_, known)| *known == unit), unit) {
                (Some((letter, _)), _) => self.out.extend([b'\\', *letter as u8]),
                (None, 0x20..0x7f) => self.out.push(unit as u8),
                (None, _) => self.out.extend(format!("\\u{unit:04x}").bytes()),
            }
        }
        self.out.push(b'"');
        Some(String::from_utf16_lossy(&units))
    }

    fn scalar(&mut self) -> Result<(), Malformed> {
        let rest = self.rest();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let token = rest.get(..rest.iter().take_while(is_part).count()).unwrap_or_default();
        match token.strip_prefix(b"-").unwrap_or(token) {
            _ if matches!(token, b"true" | b"false" | b"null") => self.out.extend_from_slice(token),
            b"0" => self.out.push(b'0'),
            [b'1'..=b'9', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                self.out.extend_from_slice(token);
            }
            _ => {
                let float = serde_json::from_slice(token).map_err(|_| self.error())?;
                self.out.extend(shortest(float).bytes());
            }
        }
        self.at += token.len();
        Ok(())
    }
}

/// A float as Python's `repr` writes it.
fn shortest(float: f64) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) if !(-4..16).contains(&power) => format!("{digits}e{power:+03}"),
        _ if float.fract() == 0.0 => format!("{float}.0"),
        _ => float.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::fetch::evidence::sha256;

    fn text(json: &str) -> Result<String, Malformed> {
        canonical(json.as_bytes(), |_| ()).map(|out| String::from_utf8(out.to_vec()).unwrap())
    }

    fn any_text() -> impl Strategy<Value = String> {
        let letter = prop_oneof![4 => proptest::char::range('a', 'c'), 1 => any::<char>()];
        vec(letter, 0..20).prop_map(String::from_iter)
    }

    #[test]
    fn digests_equal_those_of_existing_archives() {
        let body = r#"{ "tokens": {"0xa": {"symbol": "😀\u007F"}, "0xB": {"symbol": "USD₮0"}},
            "orders": [{"feePolicies": [{"volume": {"factor": 0.00002}},
            {"surplus": {"maxVolumeFactor": 1.00, "factor": 5e-1}}]}], "id": "1" }"#;
        let digest = sha256(text(body).unwrap().as_bytes());
        assert_eq!(digest, "fc23398eede54a456650d41d4c617d9a140677da05b27a463cb03e6f0c42f62a");
    }

    #[test]
    #[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
    fn a_recorded_body_has_the_digest_of_its_archive() {
        let body = crate::reference::file("arbitrum_8339027/body_8339027_trimmed.json");
        let digest = sha256(&canonical(&body, |_| ()).unwrap().to_vec());
        assert_eq!(digest, "892af3d51707d2598d30edf5a671b6f4b5408aa9129e44741e71ccbcb9d0fe17");
    }

    #[test]
    fn odd_values_are_written_as_python_writes_them() {
        let cases = [
            (
                "[-0, -0.0, 1E16, 1e15, 0.0001, -1.5e-7]",
                "[0,-0.0,1e+16,1000000000000000.0,0.0001,-1.5e-07]",
            ),
            (r#"{"b":1,"\u0061":2,"b":3}"#, r#"{"a":2,"b":3}"#),
            (
                r#"[{"a":{"k":1,"j":2,"k":3}},{"a":{"y":[],"x":1.50}}]"#,
                r#"[{"a":{"j":2,"k":3}},{"a":{"x":1.5,"y":[]}}]"#,
            ),
            (
                r#"[{"sixteen_letters_b":1,"sixteen_letters_a":2,"sixteen_letters_":3,"":4}]"#,
                r#"[{"":4,"sixteen_letters_":3,"sixteen_letters_a":2,"sixteen_letters_b":1}]"#,
            ),
            (r#""\/\u000A\ud800""#, r#""/\n\ud800""#),
            ("123456789012345678901234567890", "123456789012345678901234567890"),
        ];
        for (json, expected) in cases {
            assert_eq!(text(json).unwrap(), expected);
        }
    }

    #[test]
    fn what_is_not_json_is_refused() {
        for json in
            ["", "{", "[1,]", "{\"a\":1,}", "01", "1.", "-", "nul", "\"\n\"", "{} x", "1e999"]
        {
            assert!(matches!(text(json), Err(Malformed::Syntax(_))), "{json}");
        }
        assert_eq!(text(&"[".repeat(1_000_000)), Err(Malformed::TooDeep));
    }

    proptest! {
        #![proptest_config(crate::random::seeded(200))]
        #[test]
        fn the_canonical_form_keeps_the_value(map in vec((any_text(), vec(any_text(), 0..3)), 0..6)) {
            let value: Value = map.into_iter().map(|(key, list)| (key, Value::from(list))).collect();
            let written = text(&format!("{value:#}")).unwrap();
            prop_assert!(written.bytes().all(|byte| (0x20..0x7f).contains(&byte)));
            prop_assert_eq!(&text(&value.to_string()).unwrap(), &written);
            let read: Value = serde_json::from_str(&written).unwrap();
            prop_assert!(read.as_object().unwrap().keys().is_sorted());
            prop_assert_eq!(read, value);
        }
    }
}
