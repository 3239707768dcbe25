//! An auction body: the `/solve` request that a driver sent.
//!
//! It stays as bytes. One pass notes where each order and token lies, and the few that are traded
//! are parsed when asked for.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use alloy_primitives::{Address, B256, U256};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

use super::canonical::{Canonical, Malformed, Place, canonical};
use super::lenient::{Maybe, Number};
use super::solve_pool::Pool;
use super::solve_response::{Call, Flashloan};
use crate::protocol::contracts::{Contract, NATIVE_MARKER};
use crate::protocol::fee_schedule::Class;
use crate::protocol::fees::{Policy, presented_limits};
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Amounts, Balance, Domain, Kind, Order, OrderUid, Scheme};

type Span = Range<usize>;

/// How a driver lists a token that only a pool trades.
const UNKNOWN_TOKEN: &str = r#"{"decimals":null,"symbol":null,"referencePrice":null,"availableBalance":"0","trusted":false}"#;

/// Why a body cannot be used. Its text completes "the auction body is …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadBody {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("empty")]
    Empty,
    #[error("not a /solve request: it has no list of orders")]
    NoOrders,
    #[error("damaged: order {0} has no readable uid")]
    NoUid(usize),
}

#[derive(Default)]
struct Index {
    id: Option<u64>,
    deadline: Option<Span>,
    orders: HashMap<OrderUid, Span>,
    /// For each order, where `validTo` lies and what it says. Without one, the place to put it.
    expiries: Vec<(Span, u64)>,
    tokens: HashMap<Address, Span>,
    /// Each pool's id, and the pool.
    pools: Vec<(Span, Span)>,
    pool_addresses: Vec<Span>,
    gas_price: Option<U256>,
    /// The values of `liquidity` and of `tokens`.
    pool_list: Option<Span>,
    token_map: Option<Span>,
    jit_owners: Vec<Address>,
    has_orders: bool,
    first_without_uid: Option<usize>,
    /// Just inside the outermost brace.
    opening: usize,
    /// Members of the order or pool that is being read.
    open_id: Option<Span>,
    open_expiry: Option<Span>,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8], span: &Span) -> Option<T> {
    serde_json::from_slice(json.get(span.clone())?).ok()
}

impl Index {
    #[inline(always)]
    fn note(&mut self, json: &[u8], Place { depth, section, key, span }: Place<'_>) {
        // Nearly every value is at this depth, and its key's length rules most of them out.
        if depth == 3 {
            match (key, section) {
                ("uid", "orders") | ("id", "liquidity") => self.open_id = Some(span),
                ("address", "liquidity") => self.pool_addresses.push(span),
                ("validTo", "orders") => self.open_expiry = Some(span),
                _ => {}
            }
        } else {
            self.note_outer(json, Place { depth, section, key, span });
        }
    }

    fn note_outer(&mut self, json: &[u8], Place { depth, section, key, span }: Place<'_>) {
        match (depth, section, key) {
            (2, "orders", _) => self.note_order(json, span),
            (2, "liquidity", _) => self.pools.extend(self.open_id.take().map(|id| (id, span))),
            (2, "tokens", _) => self.tokens.extend(key.parse().ok().map(|token| (token, span))),
            (2, "surplusCapturingJitOrderOwners", _) => {
                self.jit_owners.extend(parse::<Address>(json, &span));
            }
            (1, "id", _) => self.id = parse(json, &span).and_then(Number::small),
            (1, "effectiveGasPrice", _) => {
                self.gas_price = parse(json, &span).map(|Number(wei)| wei)
            }
            (1, "liquidity", _) => self.pool_list = Some(span),
            (1, "tokens", _) => self.token_map = Some(span),
            (1, "deadline", _) => self.deadline = Some(span),
            (1, "orders", _) => self.has_orders = json.get(span.start) == Some(&b'['),
            (0, ..) => self.opening = span.start + 1,
            _ => {}
        }
    }

    fn note_order(&mut self, json: &[u8], span: Span) {
        let digits = |uid: Span| json.get(uid)?.strip_prefix(b"\"")?.strip_suffix(b"\"");
        let uid = self.open_id.take().and_then(digits).map(alloy_primitives::hex::decode_to_array);
        let expiry = self.open_expiry.take().unwrap_or(span.start + 1..span.start + 1);
        // An order without a readable expiry counts as expired, so that extending gives it one.
        let written = json.get(expiry.clone()).and_then(|bytes| str::from_utf8(bytes).ok());
        let valid_to = written.and_then(Number::of_json).and_then(Number::small).unwrap_or(0);
        match uid {
            Some(Ok(uid)) => drop(self.orders.insert(OrderUid(uid.into()), span)),
            _ => drop(self.first_without_uid.get_or_insert(self.expiries.len())),
        }
        self.expiries.push((expiry, valid_to));
    }
}

/// Sets a key's value at `span`. An empty span gets the key as well.
fn edit(span: &Span, key: &str, value: &str) -> (Span, String) {
    let text = if span.is_empty() { format!("\"{key}\":{value},") } else { value.to_owned() };
    (span.clone(), text)
}

pub(crate) struct Body {
    json: Bytes,
    index: Index,
    /// Those that have been asked for, since the same few are asked for dozens of times.
    read_orders: RefCell<BTreeMap<OrderUid, Option<BodyOrder>>>,
    read_tokens: RefCell<BTreeMap<Address, Option<Token>>>,
}

impl Body {
    /// The body, and its canonical form.
    pub(crate) fn parse(json: Bytes) -> Result<(Self, Canonical), BadBody> {
        // An order takes over a kilobyte, so this table seldom has to grow.
        let orders = HashMap::with_capacity(json.len() / 1024);
        let mut index = Index { orders, ..Index::default() };
        let canonical = canonical(&json, |place| index.note(&json, place))?;
        match index.first_without_uid {
            _ if canonical.is_empty_value() => Err(BadBody::Empty),
            _ if !index.has_orders => Err(BadBody::NoOrders),
            Some(position) => Err(BadBody::NoUid(position + 1)),
            None => {
                let (read_orders, read_tokens) = Default::default();
                Ok((Self { json, index, read_orders, read_tokens }, canonical))
            }
        }
    }

    /// Which of `env`'s contracts the auction is settled on. Where there were several, the uid of
    /// one order tells.
    pub(crate) fn contract(&self, network: Network, env: Env) -> Contract {
        let is_signed_for = |contract: &Contract| {
            let domain = contract.domain(network);
            let first = self.index.orders.iter().min_by_key(|(uid, _)| *uid);
            let order = first.and_then(|(_, span)| parse::<BodyOrder>(&self.json, span));
            order.is_some_and(|order| order.signed(domain).hashes_to(order.uid, domain))
        };
        let mut former = env.contracts().iter().copied().filter(|it| *it != env.contract());
        former.find(is_signed_for).unwrap_or(env.contract())
    }

    pub(crate) fn id(&self) -> Option<u64> {
        self.index.id
    }

    pub(crate) fn deadline(&self) -> Option<String> {
        parse(&self.json, self.index.deadline.as_ref()?)
    }

    pub(crate) fn holds(&self, uid: OrderUid) -> bool {
        self.index.orders.contains_key(&uid)
    }

    pub(crate) fn order(&self, uid: OrderUid) -> Option<BodyOrder> {
        let span = self.index.orders.get(&uid)?;
        let read = || parse(&self.json, span);
        self.read_orders.borrow_mut().entry(uid).or_insert_with(read).clone()
    }

    /// Whether an order that was asked for could not be read, so nothing judged since can be trusted.
    pub(crate) fn is_damaged(&self) -> bool {
        self.read_orders.borrow().values().any(Option::is_none)
    }

    pub(crate) fn token(&self, address: Address) -> Option<Token> {
        let span = self.index.tokens.get(&address)?;
        let read = || parse(&self.json, span);
        self.read_tokens.borrow_mut().entry(address).or_insert_with(read).clone()
    }

    /// How many pools it lists.
    pub(crate) fn pool_count(&self) -> usize {
        self.index.pools.len()
    }

    /// The pool with this id. One that cannot be read has no kind, so that nothing is computed from it.
    pub(crate) fn pool(&self, id: &str) -> Option<Pool> {
        let quoted = |span: &Span| self.json.get(span.start + 1..span.end.saturating_sub(1));
        let (_, span) =
            self.index.pools.iter().find(|(own, _)| quoted(own) == Some(id.as_bytes()))?;
        Some(parse(&self.json, span).unwrap_or_else(Pool::unreadable))
    }

    pub(crate) fn has_pool_at(&self, address: Address) -> bool {
        let quoted = format!("\"{address:#x}\"");
        let mut listed =
            self.index.pool_addresses.iter().filter_map(|span| self.json.get(span.clone()));
        listed.any(|text| text.eq_ignore_ascii_case(quoted.as_bytes()))
    }

    /// The price of gas that the driver told its engine to reckon with, in wei.
    pub(crate) fn gas_price(&self) -> Option<U256> {
        self.index.gas_price
    }

    /// Whether this owner's just-in-time orders score.
    pub(crate) fn captures_surplus(&self, owner: Address) -> bool {
        self.index.jit_owners.contains(&owner)
    }

    /// The number of orders that expire before `now`, and the number of all orders.
    pub(crate) fn expired(&self, now: u64) -> (usize, usize) {
        let all = &self.index.expiries;
        (all.iter().filter(|(_, valid_to)| *valid_to < now).count(), all.len())
    }

    /// The same bytes with another deadline. With `extend`, orders that expire before its first
    /// time get its second.
    pub(crate) fn spliced(&self, deadline: &str, extend: Option<(u64, u64)>) -> Vec<u8> {
        let place = self.place(&self.index.deadline);
        let mut edits = vec![edit(&place, "deadline", &format!("\"{deadline}\""))];
        if let Some((now, until)) = extend {
            let expired = self.index.expiries.iter().filter(|(_, valid_to)| *valid_to < now);
            edits.extend(expired.map(|(span, _)| edit(span, "validTo", &until.to_string())));
        }
        self.edited(edits)
    }

    /// The same body with `pools` as its `liquidity`. Those of `tokens` that it lacks are added,
    /// as tokens of which nothing is known.
    pub(crate) fn with_pools(
        &self,
        pools: &[Value],
        tokens: impl Iterator<Item = Address>,
    ) -> Result<Self, BadBody> {
        let unknown = tokens.filter(|token| !self.index.tokens.contains_key(token));
        let mut members: Vec<_> =
            unknown.map(|token| format!("\"{token:#x}\":{UNKNOWN_TOKEN}")).collect();
        let known = self.index.token_map.clone().and_then(|span| self.json.get(span));
        let known = known.and_then(|map| map.strip_prefix(b"{")?.strip_suffix(b"}"));
        let known = known.filter(|members| !members.trim_ascii().is_empty());
        members.splice(0..0, known.map(|members| String::from_utf8_lossy(members).into_owned()));
        let edits = vec![
            edit(&self.place(&self.index.pool_list), "liquidity", &Value::from(pools).to_string()),
            edit(
                &self.place(&self.index.token_map),
                "tokens",
                &format!("{{{}}}", members.join(",")),
            ),
        ];
        Self::parse(self.edited(edits).into()).map(|(body, _)| body)
    }

    /// Where an outer key's value is, or else where to insert the key.
    fn place(&self, value: &Option<Span>) -> Span {
        value.clone().unwrap_or(self.index.opening..self.index.opening)
    }

    /// The bytes with each span replaced by its text.
    fn edited(&self, mut edits: Vec<(Span, String)>) -> Vec<u8> {
        edits.sort_by_key(|(span, _)| span.start);
        let mut out = Vec::with_capacity(self.json.len() + 32 * edits.len());
        let mut done = 0;
        for (span, text) in edits {
            let Some(unchanged) = self.json.get(done..span.start) else { continue };
            out.extend_from_slice(unchanged);
            out.extend_from_slice(text.as_bytes());
            done = span.end;
        }
        out.extend_from_slice(&self.json.slice(done.min(self.json.len())..));
        out
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Token {
    pub(crate) symbol: Maybe<String>,
    pub(crate) decimals: Maybe<u8>,
    pub(crate) reference_price: Maybe<Number>,
    /// What the settlement contract holds.
    pub(crate) available_balance: Maybe<Number>,
    pub(crate) trusted: Maybe<bool>,
}

/// An order as the driver presents it. What only a simulation needs may be missing.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BodyOrder {
    pub(crate) uid: OrderUid,
    pub(crate) sell_token: Address,
    pub(crate) buy_token: Address,
    sell_amount: Number,
    buy_amount: Number,
    full_sell_amount: Option<Number>,
    full_buy_amount: Option<Number>,
    pub(crate) kind: Kind,
    #[serde(default)]
    pub(crate) partially_fillable: bool,
    #[serde(default)]
    pub(crate) class: Class,
    receiver: Option<Address>,
    app_data: Option<B256>,
    sell_token_source: Option<Balance>,
    buy_token_destination: Option<Balance>,
    pub(crate) signing_scheme: Option<Scheme>,
    pub(crate) signature: Option<alloy_primitives::Bytes>,
    pub(crate) pre_interactions: Option<Maybe<Vec<Call>>>,
    pub(crate) post_interactions: Option<Maybe<Vec<Call>>>,
    /// Present only for a solver that takes the fees itself.
    pub(crate) fee_policies: Option<Maybe<Vec<Policy>>>,
    pub(crate) penalty_cap_native: Option<Number>,
    pub(crate) flashloan_hint: Option<Maybe<Flashloan>>,
}

impl BodyOrder {
    /// What is still open, with the limit tightened to leave room for volume fees.
    pub(crate) fn presented(&self) -> Amounts {
        Amounts { sell: self.sell_amount.0, buy: self.buy_amount.0 }
    }

    /// The signed amounts.
    pub(crate) fn limits(&self) -> Amounts {
        Amounts {
            sell: self.full_sell_amount.unwrap_or(self.sell_amount).0,
            buy: self.full_buy_amount.unwrap_or(self.buy_amount).0,
        }
    }

    /// Whether the driver tightened its limit, which shows that it pays a volume fee.
    pub(crate) fn is_tightened(&self) -> bool {
        let presented = self.presented();
        let open = presented.fixed_side(self.kind);
        presented_limits(self.kind, self.limits(), open, &[]).is_ok_and(|plain| plain != presented)
    }

    /// The order as signed. A body shows a buy of the native coin as one of the wrapped token, and
    /// only the uid tells the two apart.
    pub(crate) fn signed(&self, domain: Domain) -> Order {
        let shown = Order {
            sell_token: self.sell_token,
            buy_token: self.buy_token,
            receiver: self.receiver.unwrap_or(Address::ZERO),
            limits: self.limits(),
            valid_to: self.uid.valid_to(),
            // If it is missing, the order does not hash to its uid, and is never encoded.
            app_data: self.app_data.unwrap_or(B256::ZERO),
            fee_amount: U256::ZERO,
            kind: self.kind,
            partially_fillable: self.partially_fillable,
            sell_balance: self.sell_token_source.unwrap_or(Balance::Erc20),
            buy_balance: self.buy_token_destination.unwrap_or(Balance::Erc20),
        };
        let native = Order { buy_token: NATIVE_MARKER, ..shown.clone() };
        if native.hashes_to(self.uid, domain) { native } else { shown }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(json: &str) -> Result<Body, BadBody> {
        let json = json.replace("UID", &format!("\"uid\": \"0x{}\"", "ab".repeat(56)));
        Body::parse(json.into()).map(|(body, _)| body)
    }

    fn spliced(json: &str, extend: Option<(u64, u64)>) -> String {
        let text = String::from_utf8(body(json).unwrap().spliced("T", extend)).unwrap();
        text.replace(&format!("\"uid\": \"0x{}\"", "ab".repeat(56)), "UID")
    }

    #[test]
    fn only_the_outer_deadline_is_replaced() {
        let json = r#"{"x": {"deadline": "a"}, "orders": [ ], "deadline" : "b", "y": 1.50}"#;
        assert_eq!(spliced(json, None), json.replace("\"b\"", "\"T\""));
        assert_eq!(spliced(r#" {"orders":[]}"#, None), r#" {"deadline":"T","orders":[]}"#);
    }

    #[test]
    fn only_expired_orders_are_extended() {
        let json = r#"{"deadline":0,"orders":[{UID,"validTo":9},{UID,"validTo":10},{UID}]}"#;
        assert_eq!(body(json).unwrap().expired(10), (2, 3));
        assert_eq!(
            spliced(json, Some((10, 700))),
            r#"{"deadline":"T","orders":[{UID,"validTo":700},{UID,"validTo":10},{"validTo":700,UID}]}"#
        );
    }

    #[test]
    fn added_pools_bring_their_tokens_and_leave_the_known_ones() {
        let (known, new) = (Address::repeat_byte(1), Address::repeat_byte(2));
        let listing =
            format!(r#"{{"orders":[],"liquidity":null,"tokens":{{"{known}":{{"symbol":"A"}} }}}}"#);
        for (json, symbol) in [
            (&*listing, Some("A")),
            (r#"{"orders":[],"tokens":{ }}"#, None),
            (r#"{"orders":[]}"#, None),
        ] {
            let pools = [serde_json::json!({ "id": "0" })];
            let body = body(json).unwrap().with_pools(&pools, [known, new].into_iter()).unwrap();
            assert_eq!((body.pool_count(), body.token(new).unwrap().trusted.0), (1, Some(false)));
            assert_eq!(body.token(known).unwrap().symbol.0.as_deref(), symbol);
        }
    }

    #[test]
    fn an_unusable_body_names_its_fault() {
        assert_eq!(body(" { } ").err(), Some(BadBody::Empty));
        assert_eq!(body(r#"{"message":"hello"}"#).err(), Some(BadBody::NoOrders));
        assert_eq!(body(r#"{"orders":[{UID},{}]}"#).err(), Some(BadBody::NoUid(2)));
    }
}
