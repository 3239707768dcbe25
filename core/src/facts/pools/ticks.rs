//! The ticks of Uniswap V3 pools, at which their depth changes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use alloy_primitives::aliases::I24;
use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::SolCall;

use super::batch::{Read, Reading, Reply, State, all};
use crate::protocol::amm::MAX_TICK;
use crate::protocol::exchanges::V3Deployment;

/// Of a pool whose ticks lie closer together than this, only those near its price are read.
const WHOLE_FROM_SPACING: i32 = 60;
/// That many ticks each way reach from half the price to double.
const WINDOW_TICKS: i32 = 7_000;
/// A word of a pool's bitmap marks this many of its usable ticks.
const TICKS_PER_WORD: i32 = 256;
/// What TickLens needs for one tick, with room to spare.
const GAS_PER_TICK: u64 = 20_000;
/// A word can be full, and four full ones are what a request has gas for.
const WORDS_PER_BATCH: usize = 4;
/// Words with up to this many ticks go in larger batches.
const SPARSE_TICKS: usize = 16;
const SPARSE_WORDS_PER_BATCH: usize = 40;

alloy_sol_types::sol! {
    function tickBitmap(int16 word);
    function ticks(int24 tick);
    struct PopulatedTick { int24 tick; int128 net; uint128 gross; }
    function getPopulatedTicksInWord(address pool, int16 word) returns (PopulatedTick[]);
}

/// What crossing each tick upwards adds to a pool's depth.
pub(crate) type Ticks = BTreeMap<i32, i128>;

/// A pool whose ticks are wanted.
pub(super) struct Subject {
    pub(super) address: Address,
    pub(super) deployment: &'static V3Deployment,
    /// In millionths.
    pub(super) fee: u32,
    pub(super) tick: i32,
    pub(super) liquidity: u128,
}

impl Subject {
    /// The distance between usable ticks, which the factory ties to the fee.
    fn spacing(&self) -> i32 {
        if self.fee <= 100 { 1 } else { (self.fee / 50).cast_signed() }
    }

    /// The words of its bitmap that are read.
    fn words(&self) -> RangeInclusive<i16> {
        let reach = if self.spacing() < WHOLE_FROM_SPACING { WINDOW_TICKS } else { 2 * MAX_TICK };
        let word = |tick: i32| {
            tick.clamp(-MAX_TICK, MAX_TICK).div_euclid(TICKS_PER_WORD * self.spacing()) as i16
        };
        word(self.tick.saturating_sub(reach))..=word(self.tick.saturating_add(reach))
    }

    fn tick_at(&self, word: i16, bit: i32) -> i32 {
        (i32::from(word) * TICKS_PER_WORD + bit) * self.spacing()
    }

    /// Ends the depth at both edges of what was read, so that the ticks add up to the pool's depth
    /// at its price, and to zero in all. A quote past an edge is then too low, and never too high.
    fn closed(&self, mut ticks: Ticks) -> Option<Ticks> {
        let sum = |ticks: &Ticks, last: i32| {
            ticks.range(..=last).try_fold(0_i128, |sum, (_, net)| sum.checked_add(*net))
        };
        let last_usable = MAX_TICK / self.spacing() * self.spacing();
        let low = self.tick_at(*self.words().start(), 0).max(-last_usable);
        let high = self.tick_at(*self.words().end(), TICKS_PER_WORD).min(last_usable);
        let below = i128::try_from(self.liquidity).ok()?.checked_sub(sum(&ticks, self.tick)?)?;
        let at_low = ticks.entry(low).or_insert(0);
        *at_low = at_low.checked_add(below)?;
        let above = sum(&ticks, high)?;
        let at_high = ticks.entry(high).or_insert(0);
        *at_high = at_high.checked_sub(above)?;
        ticks.retain(|_, net| *net != 0);
        Some(ticks)
    }
}

/// A word of a bitmap in which some ticks are set.
struct Word<'a> {
    /// The pool's place among the subjects.
    position: usize,
    pool: &'a Subject,
    index: i16,
    bits: U256,
}

impl Word<'_> {
    fn ticks(&self) -> impl Iterator<Item = i32> {
        let set = (0..TICKS_PER_WORD).filter(|bit| self.bits.bit(bit.unsigned_abs() as usize));
        set.map(|bit| self.pool.tick_at(self.index, bit))
    }

    /// One call to TickLens, or on a chain without it one to the pool for each tick.
    fn reads(&self) -> Vec<Read> {
        let pool = self.pool.address;
        let Some(lens) = self.pool.deployment.tick_lens else {
            let usable = self.ticks().filter_map(|tick| I24::try_from(tick).ok());
            return usable.map(|tick| Read::new(pool, ticksCall { tick }.abi_encode())).collect();
        };
        let read =
            Read::new(lens, getPopulatedTicksInWordCall { pool, word: self.index }.abi_encode());
        vec![Read { gas: read.gas.max(GAS_PER_TICK * self.bits.count_ones() as u64), ..read }]
    }

    fn decode(&self, replies: &[Reply]) -> Option<Vec<(i32, i128)>> {
        let found: Vec<_> = match (self.pool.deployment.tick_lens, replies) {
            (Some(_), [Reply::Returned(bytes)]) => {
                let ticks = getPopulatedTicksInWordCall::abi_decode_returns(bytes).ok()?;
                ticks.into_iter().map(|it| (it.tick.as_i32(), it.net)).collect()
            }
            _ => {
                let net = |reply: &Reply| i128::try_from(I256::from_raw(reply.word(1)?)).ok();
                self.ticks().zip(replies).filter_map(|(tick, it)| Some((tick, net(it)?))).collect()
            }
        };
        (found.len() == self.bits.count_ones()).then_some(found)
    }
}

/// The ticks of each pool, after two round trips. They are `None` where a call failed.
pub(super) fn read(state: State<'_, '_>, pools: &[Subject]) -> Reading<Vec<Option<Ticks>>> {
    let places = || {
        let numbered = pools.iter().enumerate();
        numbered.flat_map(|(position, pool)| pool.words().map(move |index| (position, pool, index)))
    };
    let bitmap = |(_, pool, word): (_, &Subject, _)| {
        Read::new(pool.address, tickBitmapCall { word }.abi_encode())
    };
    let bitmaps = state.read(&places().map(bitmap).collect::<Vec<_>>())?;
    let mut found: Vec<Option<Ticks>> = vec![Some(Ticks::new()); pools.len()];
    let mut words = Vec::new();
    for ((position, pool, index), reply) in places().zip(bitmaps) {
        match reply.word(0) {
            Some(bits) if bits.is_zero() => {}
            Some(bits) => words.push(Word { position, pool, index, bits }),
            None => found.get_mut(position).into_iter().for_each(|ticks| *ticks = None),
        }
    }
    let (dense, sparse): (Vec<_>, Vec<_>) = (words.into_iter()).partition(|it| {
        it.pool.deployment.tick_lens.is_some() && it.bits.count_ones() > SPARSE_TICKS
    });
    let groups = [(dense, WORDS_PER_BATCH), (sparse, SPARSE_WORDS_PER_BATCH)];
    let replies = all(groups.iter().map(|(words, per_batch)| {
        state.read_in_batches(&words.iter().flat_map(Word::reads).collect::<Vec<_>>(), *per_batch)
    }))?;
    let mut replies = replies.into_iter().flatten();
    for word in groups.iter().flat_map(|(words, _)| words) {
        let own: Vec<_> = replies.by_ref().take(word.reads().len()).collect();
        match (found.get_mut(word.position), word.decode(&own)) {
            (Some(Some(ticks)), Some(more)) => ticks.extend(more),
            (Some(ticks), None) => *ticks = None,
            _ => {}
        }
    }
    Ok(pools.iter().zip(found).map(|(pool, ticks)| pool.closed(ticks?)).collect())
}
