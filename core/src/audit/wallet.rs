//! A wallet's settlements, as the orderbook lists them.

use std::collections::BTreeSet;

use super::Scope;
use crate::certify::Error;
use crate::fetch::evidence::Outcome;
use crate::fetch::need::{Orderbook, TRADES_PER_PAGE};
use crate::fetch::{Session, Sources};
use crate::protocol::network::{Env, Network};
use crate::scan::{Blocks, Sighting};
use crate::text::count;

const MAX_PAGES: usize = 50;

/// The settlements that filled a wallet's orders, those placed through EthFlow included.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WalletTrades {
    /// Newest first.
    pub found: Vec<Sighting>,
    /// There are older ones than the limit let in.
    pub has_more: bool,
    /// A sentence for each reason why some are missing.
    pub gaps: Vec<String>,
}

/// Lists the newest `limit` settlements of a wallet within `blocks`, or in all its history. Any
/// other scope has none.
pub fn wallet_trades(
    sources: &Sources,
    network: Network,
    env: Env,
    scope: Scope,
    blocks: Option<Blocks>,
    limit: usize,
) -> Session<Result<WalletTrades, Error>> {
    let blocks = blocks.unwrap_or(Blocks(0, u64::MAX));
    Session::new(sources, move |evidence| {
        let Scope::Owner(owner) = scope else { return Ok(Ok(WalletTrades::default())) };
        let (mut found, mut gaps, mut unindexed) = (BTreeSet::new(), Vec::new(), 0);
        for page in 0.. {
            let trades = match evidence.ask(&Orderbook { network, env }.trades_of(owner, page))? {
                Outcome::Found(trades) => trades,
                Outcome::Absent if page == 0 => {
                    return Ok(Err(Error::ApiUnreachable("HTTP 404".to_owned())));
                }
                Outcome::Unavailable(cause) if page == 0 => {
                    return Ok(Err(Error::ApiUnreachable(cause.to_owned())));
                }
                _ => {
                    gaps.push(format!(
                        "The API listed only the newest {} trades.",
                        page * TRADES_PER_PAGE
                    ));
                    break;
                }
            };
            for trade in trades {
                match (trade.block_number.small(), trade.tx_hash.0) {
                    (Some(block), _) if !blocks.contains(block) => {}
                    (Some(block), Some(tx)) => drop(found.insert(Sighting { block, tx })),
                    _ => unindexed += 1,
                }
            }
            let is_past = trades
                .iter()
                .any(|trade| trade.block_number.small().is_some_and(|block| block < blocks.0));
            if found.len() <= limit && trades.len() >= TRADES_PER_PAGE && !is_past {
                if page + 1 < MAX_PAGES {
                    continue;
                }
                gaps.push(format!(
                    "Trades before the newest {}; give a range of blocks to scan for them.",
                    MAX_PAGES * TRADES_PER_PAGE
                ));
            }
            break;
        }
        gaps.extend((unindexed > 0).then(|| {
            format!("{} for which the API has no transaction yet.", count(unindexed, "trade"))
        }));
        Ok(Ok(WalletTrades {
            has_more: found.len() > limit,
            found: found.into_iter().rev().take(limit).collect(),
            gaps,
        }))
    })
}
