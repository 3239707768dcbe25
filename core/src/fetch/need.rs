//! Typed keys for everything that a job can ask.

use std::any::Any;
use std::marker::PhantomData;

use alloy_primitives::{Address, B256, hex};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::wire::competition::Record;
use crate::wire::lenient::Number;
use crate::wire::node::{BlockHeader, CallOutcome, Frame, Receipt};
use crate::wire::orderbook::{ApiOrder, ApiTrade, OrderEntry};
use crate::wire::transaction::Transaction;

/// The most trades that the orderbook gives in one page.
pub(crate) const TRADES_PER_PAGE: usize = 1000;

/// Which nodes to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Nodes {
    /// Those that the user gave without naming their chain.
    Given,
    /// Those set for a chain, or else its built-in ones.
    Of(Network),
    /// The built-in ones, where the user's own replace them.
    Witnesses(Network),
}

/// A question, apart from the endpoint that will answer it. Bundles store these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "service", rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Query {
    Rpc {
        nodes: Nodes,
        method: String,
        params: String,
    },
    Api {
        network: Network,
        env: Env,
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        body: Option<String>,
    },
    Bucket {
        network: Network,
        env: Env,
        auction_id: u64,
    },
}

pub(super) type Fact = Box<dyn Any + Send + Sync>;

/// A need without its type, as the scheduler holds it.
#[derive(Clone)]
pub(crate) struct Want {
    pub(crate) query: Query,
    pub(super) parse: fn(&Bytes) -> Result<Fact, String>,
    /// Worth a short wait only.
    pub(super) optional: bool,
    /// Ask every endpoint, not just until one has it.
    pub(super) from_all: bool,
    /// Once one endpoint has it, the others get only a moment more, and no second try.
    pub(super) is_prompt: bool,
    /// `parse` gets the body as it was served, gzipped or not.
    pub(super) as_served: bool,
    /// Worth waiting out a rate limit that counts by the minute.
    pub(super) patient: bool,
    /// How long an answer stays true. Without it, no answer is kept for other jobs, not even one
    /// that a job [vouches for](super::evidence::Evidence::vouch_for).
    pub(super) lifetime: Option<fn(&Fact) -> Lifetime>,
}

/// How long an answer stays true, which decides whether a run keeps it for its other jobs.
#[derive(Clone, Copy, Debug)]
pub(super) enum Lifetime {
    /// It may be different at the next asking.
    Passing,
    /// It will not change.
    Final,
    /// It will not change during a run, but another node may later stand behind the same URL.
    Run,
    /// It moves with the head of the chain. A run over the past may take its first answer throughout.
    WithHead,
    /// It will not change once this block is finalized.
    WithBlock(u64),
    /// It moves with the head, and shows that this block is finalized.
    NamesFinalized(u64),
}

/// The lifetime of a fact that is a `T`, by `rule`. Where that gives none, it is passing.
fn lifetime<T: 'static>(fact: &Fact, rule: fn(&T) -> Option<Lifetime>) -> Lifetime {
    fact.downcast_ref().and_then(rule).unwrap_or(Lifetime::Passing)
}

/// A record is final once each winner is linked to its transaction.
fn record_lifetime(fact: &Fact) -> Lifetime {
    lifetime(fact, |record: &Record| {
        let is_linked = record.winners().all(|bid| bid.tx_hash.is_some());
        (is_linked && record.winners().next().is_some()).then_some(Lifetime::Final)
    })
}

fn order_lifetime<T: AsRef<ApiOrder> + 'static>(fact: &Fact) -> Lifetime {
    lifetime(fact, |order: &T| is_closed(order.as_ref()).then_some(Lifetime::Final))
}

/// An order is final once it is closed and has its app data, which may be uploaded late.
fn is_closed(order: &ApiOrder) -> bool {
    let is_whole =
        order.full_app_data.0.is_some() || order.app_data.0.is_some_and(|hash| hash.is_zero());
    is_whole && matches!(order.status.0.as_deref(), Some("fulfilled" | "cancelled" | "expired"))
}

/// A query whose answer is a `T`.
pub(crate) struct Need<T>(pub(super) Want, PhantomData<T>);

/// A fact that is read from a body that may still be gzipped.
pub(crate) trait FromServed: Sized + Send + Sync + 'static {
    /// The error completes "the answer is …", and the request is then retried.
    fn from_served(served: &Bytes) -> Result<Self, String>;
}

impl<T> Need<T> {
    fn with_parser(query: Query, parse: fn(&Bytes) -> Result<Fact, String>) -> Self {
        let want = Want {
            query,
            parse,
            optional: false,
            from_all: false,
            is_prompt: false,
            as_served: false,
            patient: false,
            lifetime: None,
        };
        Self(want, PhantomData)
    }

    fn lasting(mut self, lifetime: fn(&Fact) -> Lifetime) -> Self {
        self.0.lifetime = Some(lifetime);
        self
    }

    /// The same query, for a host that stores the bytes. `T` reads them as they were served.
    pub(crate) fn served<S: FromServed>(self) -> Need<S> {
        let parse = |served: &Bytes| S::from_served(served).map(|fact| Box::new(fact) as Fact);
        Need(Want { parse, as_served: true, patient: true, lifetime: None, ..self.0 }, PhantomData)
    }

    /// Marks evidence that a job can do without, so that a slow endpoint does not hold it up.
    pub(crate) fn optional(mut self) -> Self {
        self.0.optional = true;
        self
    }

    /// Asks every endpoint for its own answer.
    pub(crate) fn of_every_node(mut self) -> Self {
        self.0.from_all = true;
        self
    }

    /// Asks every endpoint, but does not wait for one that is much slower than the first.
    pub(crate) fn of_every_prompt_node(mut self) -> Self {
        self.0.is_prompt = true;
        self.of_every_node()
    }
}

fn json_need<T: DeserializeOwned + Send + Sync + 'static>(query: Query) -> Need<T> {
    Need::with_parser(query, |payload| {
        let text = str::from_utf8(payload).map_err(|_| "not JSON".to_owned())?;
        match serde_json::from_str::<T>(text) {
            Ok(fact) => Ok(Box::new(fact)),
            Err(error) if error.is_data() => Err(format!("JSON of an unknown shape ({error})")),
            Err(error) => Err(format!("not JSON ({error})")),
        }
    })
}

impl Nodes {
    pub(crate) fn rpc<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        method: &str,
        params: Value,
    ) -> Need<T> {
        json_need(Query::Rpc { nodes: self, method: method.to_owned(), params: params.to_string() })
    }

    /// Any call, as loose JSON, asked once in a run.
    pub(crate) fn once(self, method: &str, params: Value) -> Need<Value> {
        self.rpc(method, params).lasting(|_| Lifetime::Run)
    }

    pub(crate) fn chain_id(self) -> Need<Number> {
        self.rpc("eth_chainId", json!([])).lasting(|_| Lifetime::Run)
    }

    pub(crate) fn newest_block(self) -> Need<Number> {
        self.rpc("eth_blockNumber", json!([]))
    }

    pub(crate) fn transaction(self, hash: B256) -> Need<Transaction> {
        self.rpc("eth_getTransactionByHash", json!([hash])).lasting(|fact| {
            lifetime(fact, |tx: &Transaction| tx.block_number.map(Lifetime::WithBlock))
        })
    }

    pub(crate) fn receipt(self, hash: B256) -> Need<Receipt> {
        self.rpc("eth_getTransactionReceipt", json!([hash])).lasting(|fact| {
            lifetime(fact, |receipt: &Receipt| receipt.block_number().map(Lifetime::WithBlock))
        })
    }

    pub(crate) fn trace(self, hash: B256) -> Need<Frame> {
        self.rpc("debug_traceTransaction", json!([hash, { "tracer": "callTracer" }]))
            .lasting(|_| Lifetime::Passing)
    }

    /// `block` is a tag such as `finalized`, or a hex number.
    pub(crate) fn header(self, block: &str) -> Need<BlockHeader> {
        let need = self.rpc("eth_getBlockByNumber", json!([block, false]));
        match block {
            "finalized" => need.lasting(|fact| {
                lifetime(fact, |header: &BlockHeader| {
                    header.number.small().map(Lifetime::NamesFinalized)
                })
            }),
            _ if block.starts_with("0x") => need.lasting(|fact| {
                lifetime(fact, |header: &BlockHeader| {
                    header.number.small().map(Lifetime::WithBlock)
                })
            }),
            _ => need.lasting(|_| Lifetime::WithHead),
        }
    }

    /// A view call at the end of `block`, or at the head.
    pub(crate) fn call(self, to: Address, data: &[u8], block: Option<u64>) -> Need<CallOutcome> {
        let block = block.map_or_else(|| "latest".to_owned(), |number| format!("{number:#x}"));
        self.rpc("eth_call", json!([{ "to": to, "data": hex::encode_prefixed(data) }, block]))
    }

    /// A view call whose answer is taken not to change, such as a token's symbol.
    pub(crate) fn constant(self, to: Address, data: &[u8]) -> Need<CallOutcome> {
        self.call(to, data, None).lasting(|fact| {
            lifetime(fact, |outcome: &CallOutcome| {
                // A node that is behind has no code there yet, and returns nothing.
                (!outcome.returned()?.is_empty()).then_some(Lifetime::Final)
            })
        })
    }

    /// The same call as `tx`, made again at the end of `block`.
    pub(crate) fn repeat(self, tx: &Transaction, block: u64) -> Need<CallOutcome> {
        let gas = tx.gas.map(|gas| format!("{gas:#x}"));
        let call = json!({ "from": tx.from, "to": tx.to, "data": tx.input, "gas": gas });
        self.rpc("eth_call", json!([call, format!("{block:#x}")]))
    }
}

/// CoW Protocol's own services for one chain and environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Orderbook {
    pub(crate) network: Network,
    pub(crate) env: Env,
}

impl Orderbook {
    fn api<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        path: String,
        body: Option<String>,
    ) -> Need<T> {
        json_need(Query::Api { network: self.network, env: self.env, path, body })
    }

    pub(crate) fn record_by_tx(self, hash: B256) -> Need<Record> {
        self.api(format!("v2/solver_competition/by_tx_hash/{hash}"), None).lasting(record_lifetime)
    }

    pub(crate) fn record(self, auction_id: u64) -> Need<Record> {
        self.api(format!("v2/solver_competition/{auction_id}"), None).lasting(record_lifetime)
    }

    pub(crate) fn order(self, uid: OrderUid) -> Need<ApiOrder> {
        self.order_as(uid)
    }

    pub(crate) fn order_as<T: AsRef<ApiOrder> + DeserializeOwned + Send + Sync + 'static>(
        self,
        uid: OrderUid,
    ) -> Need<T> {
        self.api(format!("v1/orders/{uid}"), None).lasting(order_lifetime::<T>)
    }

    pub(crate) fn orders(self, uids: &[OrderUid]) -> Need<Vec<OrderEntry>> {
        self.orders_as(uids)
    }

    pub(crate) fn orders_as<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        uids: &[OrderUid],
    ) -> Need<T> {
        self.api("v1/orders/by_uids".to_owned(), Some(json!(uids).to_string()))
    }

    /// One page of an order's fills, newest first.
    pub(crate) fn trades(self, uid: OrderUid, page: usize) -> Need<Vec<ApiTrade>> {
        let offset = page * TRADES_PER_PAGE;
        self.api(format!("v2/trades?orderUid={uid}&offset={offset}&limit={TRADES_PER_PAGE}"), None)
            .lasting(|_| Lifetime::Passing)
    }

    /// An order's own entry, cut from an answer of `orders/by_uids`. It is empty if there was none.
    pub(crate) fn order_excerpt(self, uid: OrderUid) -> Need<Vec<OrderEntry>> {
        self.api(format!("v1/orders/by_uids#{uid}"), None).lasting(|fact| {
            lifetime(fact, |entries: &Vec<OrderEntry>| {
                is_closed(entries.first()?.order.as_ref()?).then_some(Lifetime::Final)
            })
        })
    }

    /// An order's fills in one transaction, cut from the lists of some wallets' trades.
    pub(crate) fn trades_excerpt(self, uid: OrderUid) -> Need<Vec<ApiTrade>> {
        self.api(format!("v2/trades?owner#{uid}"), None)
    }

    /// The newest competition that the API shows.
    pub(crate) fn latest_record(self) -> Need<Record> {
        self.api("v2/solver_competition/latest".to_owned(), None)
    }

    /// The `/solve` request of an auction, parsed once on arrival.
    pub(crate) fn auction_json<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        auction_id: u64,
    ) -> Need<T> {
        json_need(Query::Bucket { network: self.network, env: self.env, auction_id })
    }

    /// One page of a wallet's fills, newest first.
    pub(crate) fn trades_of(self, owner: Address, page: usize) -> Need<Vec<ApiTrade>> {
        self.trades_of_as(owner, page)
    }

    pub(crate) fn trades_of_as<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        owner: Address,
        page: usize,
    ) -> Need<Vec<T>> {
        let offset = page * TRADES_PER_PAGE;
        self.api(
            format!("v2/trades?owner={owner:#x}&offset={offset}&limit={TRADES_PER_PAGE}"),
            None,
        )
    }

    /// One page of a wallet's orders, newest first and without their quotes.
    pub(crate) fn orders_of<T: DeserializeOwned + Send + Sync + 'static>(
        self,
        owner: Address,
        page: usize,
    ) -> Need<Vec<T>> {
        let offset = page * TRADES_PER_PAGE;
        self.api(
            format!("v1/account/{owner:#x}/orders?offset={offset}&limit={TRADES_PER_PAGE}"),
            None,
        )
    }

    /// The inflated `/solve` request of an auction, as bytes for the job to parse.
    pub(crate) fn auction_body(self, auction_id: u64) -> Need<Bytes> {
        Need::with_parser(
            Query::Bucket { network: self.network, env: self.env, auction_id },
            |body| match body.trim_ascii_start().first() {
                Some(b'{') => Ok(Box::new(body.clone())),
                _ => Err("not a JSON object".to_owned()),
            },
        )
    }
}

impl Query {
    /// Whether it names a part of a larger answer, after a `#`. It is never sent: a run that has the
    /// larger answer gives the part to its jobs, so that each bundle holds only what concerns it.
    pub(super) fn is_excerpt(&self) -> bool {
        matches!(self, Self::Api { path, .. } if path.contains('#'))
    }

    /// The `kind` of its entries in a report's evidence list.
    pub(crate) fn kind(&self) -> String {
        match self {
            Self::Rpc { method, .. } => format!("rpc:{method}"),
            Self::Bucket { env, .. } => format!("instances:{env}"),
            Self::Api { path, .. } => {
                let kinds = [
                    ("by_tx_hash", "competition:by_tx_hash"),
                    ("solver_competition", "competition:by_id"),
                    ("trades", "orderbook:trades"),
                ];
                kinds
                    .iter()
                    .find(|(part, _)| path.contains(part))
                    .map_or("orderbook:order", |(_, kind)| kind)
                    .to_owned()
            }
        }
    }

    /// What follows an API's or the bucket's base URL.
    pub(super) fn url_path(&self) -> String {
        match self {
            Self::Rpc { .. } => String::new(),
            Self::Api { network, path, .. } => {
                format!("/{}/api/{path}", network.chain().api_segment)
            }
            Self::Bucket { network, env, auction_id } => {
                format!(
                    "/{env}/{}/auction/{auction_id}.json",
                    network.chain().bucket_segment.unwrap_or(network.name())
                )
            }
        }
    }

    pub(super) fn post_body(&self) -> Option<String> {
        match self {
            Self::Rpc { method, params, .. } => {
                Some(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#))
            }
            Self::Api { body, .. } => body.clone(),
            Self::Bucket { .. } => None,
        }
    }
}
