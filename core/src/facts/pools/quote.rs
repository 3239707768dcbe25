//! What single pools give for single swaps.

use alloy_primitives::{Address, I256, U256, uint};
use alloy_sol_types::SolCall;

use super::batch::{Read, Reading, Reply, State};
use super::{Hop, Pool, PoolState, Route, Swap, abi};
use crate::protocol::exchanges::{Reserves, V2Fork};
use crate::protocol::order::Kind;

/// The ends of a V3 pool's range of prices. A swap that stops there used only a part of its input.
const DRY_PRICES: [U256; 2] =
    uint!([4295128740_U256, 1461446703485210103287273052203988822378723970341_U256]);

/// A question to one pool.
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub(super) pool: Pool,
    pub(super) swap: Swap,
    /// Give a V3 quote all the gas of a request.
    pub(super) is_heavy: bool,
    /// Also read a V3 pool's price.
    pub(super) wants_price: bool,
}

/// A pool's answer.
#[derive(Clone, Copy, Debug)]
pub(super) enum Quote {
    Given(Hop),
    /// The pool does not exist, or cannot do the swap.
    Refused,
    /// The quote ran out of gas. The pool can give no more than it `holds`, if that is known.
    Unknown {
        holds: Option<U256>,
    },
}

/// A V2 pair at one block.
pub(crate) struct Pair {
    /// In the order of the tokens that were asked about.
    pub(crate) reserves: Reserves,
    pub(crate) has_excess: bool,
}

fn balance(token: Address, holder: Address) -> Read {
    Read::new(token, abi::balanceOfCall { holder }.abi_encode())
}

impl Pair {
    /// The calls whose replies [`Self::from_replies`] reads.
    pub(crate) fn reads(fork: &V2Fork, address: Address, tokens: [Address; 2]) -> Vec<Read> {
        let mut reads = vec![Read::new(address, abi::getReservesCall::SELECTOR.to_vec())];
        reads.extend(tokens.map(|token| balance(token, address)));
        if fork.fee_bps.is_none() {
            reads.push(Read::new(address, abi::swapFeeCall::SELECTOR.to_vec()));
        }
        reads
    }

    /// `None` if there is no such pair. As in CoW's driver, that includes one that holds less than
    /// its reserves, since a swap on it would fail.
    pub(crate) fn from_replies(
        fork: &V2Fork,
        [a, b]: [Address; 2],
        replies: &[Reply],
    ) -> Option<Self> {
        let [reserves, held_a, held_b, own_fee @ ..] = replies else { return None };
        let input = reserves.word(usize::from(a > b))?;
        let output = reserves.word(usize::from(a < b))?;
        let (held_a, held_b) = (held_a.word(0)?, held_b.word(0)?);
        let fee_bps = fork.fee_bps.or_else(|| own_fee.first()?.word(0)?.try_into().ok())?;
        (held_a >= input && held_b >= output).then_some(Self {
            reserves: Reserves { input, output, fee_bps },
            has_excess: held_a > input || held_b > output,
        })
    }
}

impl Question {
    pub(super) fn new(pool: Pool, swap: Swap) -> Self {
        Self { pool, swap, is_heavy: false, wants_price: false }
    }

    fn reads(&self, state: State<'_, '_>) -> Vec<Read> {
        let quote = || {
            let (to, data) = self.pool.quote_call(self.swap);
            Read::new(to, data)
        };
        match self.pool {
            Pool::V2 { address, fork } => {
                Pair::reads(fork, address, [self.swap.sell, self.swap.buy])
            }
            Pool::V3 { address, .. } => {
                // The quote of an empty pool walks its whole range, for up to 25 million gas.
                let goes_alone = self.is_heavy || !state.limits_gas();
                let quote = if goes_alone { quote().heavy() } else { quote() };
                let price =
                    self.wants_price.then(|| Read::new(address, abi::slot0Call::SELECTOR.to_vec()));
                [quote, balance(self.swap.buy, address)].into_iter().chain(price).collect()
            }
            Pool::Balancer { .. } => vec![quote()],
        }
    }

    fn answer(&self, replies: &[Reply]) -> Quote {
        if let (Pool::V3 { .. }, [quote, holds, ..]) = (self.pool, replies) {
            // A quoter with no code at that block answers with nothing, whatever the pool holds.
            let is_unanswered = matches!(quote, Reply::Returned(bytes) if bytes.is_empty());
            match holds.word(0) {
                _ if *quote != Reply::Starved && !is_unanswered => {}
                None if *holds != Reply::Starved => return Quote::Refused,
                holds => return Quote::Unknown { holds },
            }
        } else if replies.contains(&Reply::Starved) {
            return Quote::Unknown { holds: None };
        }
        match self.amount_and_state(replies) {
            Some((quoted, state)) if !quoted.is_zero() => {
                Quote::Given(Hop { pool: self.pool, swap: self.swap, quoted, state })
            }
            _ => Quote::Refused,
        }
    }

    fn amount_and_state(&self, replies: &[Reply]) -> Option<(U256, PoolState)> {
        let Swap { sell, buy, kind, amount } = self.swap;
        let quote = replies.first()?;
        match self.pool {
            Pool::V2 { fork, .. } => {
                let Pair { reserves, has_excess } = Pair::from_replies(fork, [sell, buy], replies)?;
                Some((
                    reserves.quote(kind, amount)?,
                    PoolState::V2 { fee_bps: reserves.fee_bps, has_excess },
                ))
            }
            Pool::V3 { .. } if DRY_PRICES.contains(&quote.word(1)?) => None,
            Pool::V3 { .. } => {
                let root_price = replies.get(2).and_then(|slot| slot.word(0));
                Some((quote.word(0)?, PoolState::V3 { root_price, is_heavy: self.is_heavy }))
            }
            Pool::Balancer { .. } => {
                // An array of the vault's two changes: what goes in, and minus what comes out.
                let quoted = match kind {
                    Kind::Sell => I256::from_raw(quote.word(3)?).checked_neg()?,
                    Kind::Buy => I256::from_raw(quote.word(2)?),
                };
                Some((quoted.try_into().ok()?, PoolState::Balancer))
            }
        }
    }
}

/// The answer to each question, after one round trip.
pub(super) fn ask(state: State<'_, '_>, questions: &[Question]) -> Reading<Vec<Quote>> {
    let reads: Vec<_> = questions.iter().map(|question| question.reads(state)).collect();
    let mut replies = state.read(&reads.concat())?.into_iter();
    let answer = |(question, reads): (&Question, &Vec<Read>)| {
        question.answer(&replies.by_ref().take(reads.len()).collect::<Vec<_>>())
    };
    Ok(questions.iter().zip(&reads).map(answer).collect())
}

impl Hop {
    /// The same pool asked again at `state`, for `amount`. `None` if it gives no quote there.
    pub(crate) fn again(&self, state: State<'_, '_>, amount: U256) -> Reading<Option<Self>> {
        let question = Question {
            is_heavy: matches!(self.state, PoolState::V3 { is_heavy: true, .. }),
            wants_price: true,
            ..Question::new(self.pool, Swap { amount, ..self.swap })
        };
        Ok(match ask(state, &[question])?.first() {
            Some(Quote::Given(hop)) => Some(*hop),
            _ => None,
        })
    }
}

impl Route {
    /// The same route from a `near` hop that was quoted at `state`, if its other pool quotes too.
    pub(crate) fn continued(&self, state: State<'_, '_>, near: Hop) -> Reading<Option<Self>> {
        Ok(match self.far {
            Some(far) => far.again(state, near.quoted)?.map(|far| Self { near, far: Some(far) }),
            None => Some(Self { near, far: None }),
        })
    }
}
