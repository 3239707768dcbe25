//! The first step: the order or the TWAP's parts, and the fills that the orderbook lists for them.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;

use super::error::{Error, Stop};
use super::identify::{self, Asked, identify};
use super::schedule::{self, Anchor, Schedule};
use crate::certify::{self, Subject, Target};
use crate::fetch::evidence::{Evidence, Outcome, Pending, together, unless_pending};
use crate::fetch::need::{Need, Nodes, Orderbook, TRADES_PER_PAGE};
use crate::fetch::tokens::{Token, Tokens};
use crate::fetch::{Millis, Session, Sources};
use crate::protocol::contracts::{Contract, ETH_FLOWS};
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Amounts, Order, OrderUid};
use crate::protocol::placement::abi::filledAmountCall;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

/// The most pages of trades that are read of one listing.
const MAX_PAGES: usize = 10;
/// The most parts whose trades are asked for singly, if the owner's listing lacks them.
const MAX_SINGLE_LISTINGS: usize = 40;

/// The chain of an order, and the nodes to ask about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) network: Network,
    pub(super) nodes: Nodes,
}

impl Place {
    /// The first word that a view returns at `block`, or at the head. `None` if there is none.
    pub(super) fn word(
        self,
        evidence: &Evidence<'_>,
        contract: Address,
        call: impl SolCall,
        block: Option<u64>,
    ) -> Result<Option<U256>, Pending> {
        let need = self.nodes.call(contract, &call.abi_encode(), block).optional();
        let returned = evidence.ask(&need)?.found().and_then(|outcome| outcome.returned());
        Ok(returned.and_then(|bytes| bytes.first_chunk::<32>().copied()).map(U256::from_be_bytes))
    }

    /// The time of a block, in seconds since 1970.
    pub(super) fn time_of(
        self,
        evidence: &Evidence<'_>,
        block: u64,
    ) -> Result<Option<u64>, Pending> {
        let header = evidence.ask(&self.nodes.header(&format!("{block:#x}")).optional())?;
        Ok(header.found().and_then(|header| header.timestamp.small()))
    }
}

/// One signed order: the whole of a plain order, or one part of a TWAP.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) uid: OrderUid,
    pub(crate) order: Order,
    /// The orderbook's copy.
    pub(crate) listed: Option<ApiOrder>,
    /// The orderbook gave no answer, so that it may well have a copy.
    pub(crate) is_unanswered: bool,
}

impl Piece {
    pub(super) fn new(uid: OrderUid, order: Order, listed: Outcome<'_, ApiOrder>) -> Self {
        let is_unanswered = matches!(listed, Outcome::Unavailable(_));
        Self { uid, order, listed: listed.found().cloned(), is_unanswered }
    }

    pub(crate) fn is_eth_flow(&self) -> bool {
        ETH_FLOWS.contains(&self.uid.owner())
    }

    pub(super) fn listed_status(&self) -> Option<&str> {
        self.listed.as_ref()?.status.0.as_deref()
    }

    /// What the orderbook says that all its fills have sold and bought.
    pub(super) fn listed_total(&self) -> Option<Amounts> {
        let listed = self.listed.as_ref()?;
        let sell = listed.executed_sell_amount.amount()?;
        Some(Amounts { sell, buy: listed.executed_buy_amount.amount()? })
    }

    pub(super) fn has_listed_fills(&self) -> bool {
        self.listed_status() == Some("fulfilled")
            || self.listed_total().is_some_and(|total| total != Amounts::default())
    }

    /// The last second at which it can trade. EthFlow keeps that apart from the signed order.
    pub(super) fn expires(&self) -> Option<u64> {
        if self.is_eth_flow() {
            self.listed.as_ref()?.ethflow_data.0?.user_valid_to.small()
        } else {
            Some(self.order.valid_to.into())
        }
    }
}

/// The trades of one order in one transaction, before they are certified.
#[derive(Clone, Debug)]
pub(crate) struct ListedFill {
    pub(crate) uid: OrderUid,
    pub(crate) tx: B256,
    pub(crate) block: Option<u64>,
    /// The amounts of each trade, on the orderbook's word.
    pub(crate) trades: Vec<Amounts>,
}

/// All that is known of an order before its fills are certified.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    /// What was given.
    pub(crate) target: Target,
    pub(crate) place: Place,
    pub(crate) env: Env,
    pub(crate) contract: Contract,
    /// The order or part that was asked about, or else the TWAP's first part.
    pub(crate) asked: Piece,
    /// The order alone, or each part of its TWAP.
    pub(crate) pieces: Vec<Piece>,
    pub(crate) schedule: Option<Schedule>,
    /// Oldest first.
    pub(crate) fills: Vec<ListedFill>,
    /// The settlement contract's own count of what a plain order has filled.
    pub(crate) filled_on_chain: Option<U256>,
    /// What the trader gives up, which through EthFlow is the chain's own coin.
    pub(crate) sell_token: Token,
    pub(crate) buy_token: Token,
    /// The number of the node's newest block.
    pub(crate) head: Option<u64>,
    /// The time of that block, or else of the host, in seconds since 1970.
    pub(crate) now: u64,
}

impl Found {
    /// Starts finding the order that `subject` leads to.
    pub(crate) fn look_up(
        sources: &Sources,
        subject: Subject,
        now: Millis,
    ) -> Session<Result<Self, Error>> {
        let pools = sources.clone();
        Session::new(sources, move |evidence| {
            unless_pending(find(evidence, &pools, subject, now / 1000))
        })
    }

    /// The subject of the certificate of one fill.
    pub(crate) fn subject_of(&self, fill: &ListedFill) -> Subject {
        Subject {
            network: Some(self.place.network),
            target: Target::Fill { tx: fill.tx, order: fill.uid },
        }
    }
}

fn find(
    evidence: &Evidence<'_>,
    sources: &Sources,
    subject: Subject,
    clock: u64,
) -> Result<Found, Stop> {
    let network = certify::network_of(evidence, sources, subject)??;
    let nodes = if sources.has_given_nodes() { Nodes::Given } else { Nodes::Of(network) };
    let place = Place { network, nodes };
    let head = evidence.ask(&nodes.header("latest").optional());
    let served = sources.has_given_nodes().then(|| evidence.ask(&nodes.chain_id().optional()));
    let identity = identify(evidence, place, subject.target);
    let served = served.transpose()?.and_then(|id| id.found()?.small());
    if let Some(served) = served.filter(|served| *served != network.chain_id()) {
        return Err(certify::Error::WrongChain { served, expected: network }.into());
    }
    let (identity, head) = (identity?, head?.found());
    let now = head.and_then(|head| head.timestamp.small()).unwrap_or(clock);
    let book = Orderbook { network, env: identity.env };
    let follow = |twap, anchor| {
        let domain = identity.contract.domain(network);
        let (schedule, pieces) =
            schedule::follow(evidence, place, (book, domain), twap, anchor, now)?;
        Ok::<_, Stop>((Some(schedule), pieces))
    };
    let (asked, (schedule, pieces)) = match identity.asked {
        Asked::Creation { twap, block } => (None, follow(twap, Anchor::Creation(block))?),
        Asked::Order { uid, twap: Some(twap), .. } => {
            (Some(uid), follow(twap, Anchor::Part(uid.valid_to()))?)
        }
        Asked::Order { uid, order, twap: None } => {
            let (_, listed) = identify::listed(evidence, place, uid)?;
            (Some(uid), (None, vec![Piece::new(uid, *order, listed)]))
        }
    };
    let asked = pieces.iter().find(|piece| Some(piece.uid) == asked).or(pieces.first());
    let asked = asked.ok_or(Error::UnknownStart)?.clone();

    let Order { sell_token, buy_token, .. } = asked.order;
    let tokens = Tokens::look_up(evidence, network, nodes, [sell_token, buy_token]);
    let count = filledAmountCall { orderUid: asked.uid.0.into() };
    let filled =
        schedule.is_none().then(|| place.word(evidence, identity.contract.address(), count, None));
    let trades = trades(evidence, book, &pieces)?;
    let tokens = tokens?;
    let given = identity.given_fill.map(|(tx, block)| ListedFill {
        uid: asked.uid,
        tx,
        block,
        trades: Vec::new(),
    });
    Ok(Found {
        target: subject.target,
        place,
        env: identity.env,
        contract: identity.contract,
        fills: by_transaction(&trades, given),
        filled_on_chain: filled.transpose()?.flatten(),
        sell_token: if asked.is_eth_flow() {
            Token::native(network)
        } else {
            tokens.get(sell_token)
        },
        buy_token: tokens.get(buy_token),
        head: head.and_then(|head| head.number.small()),
        now,
        asked,
        pieces,
        schedule,
    })
}

/// The trades of `pieces`, each with its uid. For several parts, one listing of the owner's trades
/// takes the place of a request for each.
fn trades<'a>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    pieces: &[Piece],
) -> Result<Vec<(OrderUid, &'a ApiTrade)>, Pending> {
    let is_wanted = |piece: &&Piece| pieces.len() == 1 || piece.has_listed_fills();
    let mut missing: BTreeSet<_> = pieces.iter().filter(is_wanted).map(|piece| piece.uid).collect();
    let mut all = Vec::new();
    if let Some(first) = missing.first().filter(|_| missing.len() > 1) {
        let owner = first.owner();
        let uids: BTreeSet<_> = pieces.iter().map(|piece| piece.uid).collect();
        let is_enough = |so_far: &[&ApiTrade]| {
            missing.is_subset(&so_far.iter().filter_map(|trade| trade.order_uid.0).collect())
        };
        let listed = pages(evidence, |page| book.trades_of(owner, page), is_enough)?;
        let own = |trade: &'a ApiTrade| {
            Some((trade.order_uid.0.filter(|uid| uids.contains(uid))?, trade))
        };
        all.extend(listed.into_iter().filter_map(own));
        all.iter().for_each(|(uid, _)| _ = missing.remove(uid));
    }
    let of_order = |uid: OrderUid| {
        let listed = pages(evidence, |page| book.trades(uid, page), |_| false)?;
        let own =
            listed.into_iter().filter(move |trade| trade.order_uid.0.is_none_or(|it| it == uid));
        Ok(own.map(move |trade| (uid, trade)))
    };
    all.extend(
        together(missing.into_iter().take(MAX_SINGLE_LISTINGS).map(of_order))?
            .into_iter()
            .flatten(),
    );
    Ok(all)
}

/// A listing's trades, until a page is short or missing, or those so far are enough.
fn pages<'a>(
    evidence: &Evidence<'a>,
    page: impl Fn(usize) -> Need<Vec<ApiTrade>>,
    is_enough: impl Fn(&[&ApiTrade]) -> bool,
) -> Result<Vec<&'a ApiTrade>, Pending> {
    let mut all = Vec::new();
    for number in 0..MAX_PAGES {
        all.extend(evidence.ask(&page(number))?.found().into_iter().flatten());
        if all.len() < (number + 1) * TRADES_PER_PAGE || is_enough(&all) {
            break;
        }
    }
    Ok(all)
}

/// Groups trades by order and transaction, oldest first. A new trade shifts the pages, so a trade
/// may have been listed twice.
fn by_transaction(trades: &[(OrderUid, &ApiTrade)], given: Option<ListedFill>) -> Vec<ListedFill> {
    let mut fills = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for &(uid, trade) in trades {
        let Some(tx) = trade.tx_hash.0 else { continue };
        let block = trade.block_number.small();
        let fill =
            fills.entry((uid, tx)).or_insert(ListedFill { uid, tx, block, trades: Vec::new() });
        let amounts = trade.sell_amount.amount().zip(trade.buy_amount.amount());
        if seen.insert((uid, tx, trade.log_index.small(), amounts)) {
            fill.trades.splice(..0, amounts.map(|(sell, buy)| Amounts { sell, buy }));
        }
    }
    if let Some(given) = given {
        fills.entry((given.uid, given.tx)).or_insert(given);
    }
    let mut fills: Vec<_> = fills.into_values().collect();
    fills.sort_by_key(|fill| (fill.block.unwrap_or(u64::MAX), fill.uid.valid_to()));
    fills
}
