//! What an auction's record says of its date, prices, reference scores and transactions.

use alloy_primitives::{Address, B256, U256};

use crate::protocol::eras::Era;
use crate::protocol::network::Network;
use crate::wire::competition::{Record, Solution};

/// A token's price in wei per 10^18 atoms, from any list of prices.
///
/// The native coin has an entry of its own. Where a list lacks it, that of the wrapped coin holds.
pub(crate) fn native_price(
    network: Network,
    token: Address,
    listed: impl Fn(Address) -> Option<U256>,
) -> Option<U256> {
    listed(token).or_else(|| listed(network.wrap(token)))
}

impl Record {
    /// When the auction ran, given the `time` of one of its blocks if that is known.
    pub(crate) fn era(&self, network: Network, time: Option<u64>) -> Era<'static> {
        let era = Era::new(network, time, self.auction_orders.iter().flatten().copied());
        if self.is_v1 { era.of_v1_record() } else { era }
    }

    /// Whether each solver chose its own score, which then cannot be recomputed (CIP-20).
    pub(crate) fn has_chosen_scores(&self, era: Era<'_>) -> bool {
        era.has_chosen_scores() || self.solutions.iter().any(|bid| bid.has_chosen_score)
    }

    /// The auction's [`native_price`] of a token.
    pub(crate) fn price(&self, network: Network, token: Address) -> Option<U256> {
        native_price(network, token, |token| self.prices.get(&token).copied())
    }

    /// The recorded reference score of a bid's solver: the winners' total had it not taken part.
    ///
    /// A record may give it on the bid, in its table of solvers, or in both. A replay checks both.
    pub(crate) fn reference_score(&self, bid: &Solution) -> Option<U256> {
        bid.reference_score.or_else(|| self.reference_scores.get(&bid.solver?).copied())
    }

    /// Every transaction that the record ties to its auction.
    pub(crate) fn settlements(&self) -> Vec<B256> {
        let of_winners = self.winners().filter_map(|winner| winner.tx_hash);
        let mut hashes: Vec<B256> =
            of_winners.chain(self.transaction_hashes.iter().copied()).collect();
        hashes.sort();
        hashes.dedup();
        hashes
    }
}
