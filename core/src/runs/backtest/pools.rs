//! Adding the pools of its block to an auction whose body has none.

use super::gather::Gatherer;
use super::layout::FactKind;
use crate::backtest::auction::Auction;
use crate::backtest::settled::Skip;

impl Gatherer {
    /// An auction that cannot get its pools is skipped, since its solver would be blamed for not bidding.
    pub(super) async fn add_pools(&self, auction: &mut Auction) -> Result<(), Skip> {
        let failed = |cause: &str| {
            let notice = format!("--liquidity baseline could not read the pools: {cause}.");
            self.pools_failure.borrow_mut().get_or_insert(notice);
            Skip::PoolsUnavailable
        };
        let Some(query) = auction.lacking_pools().map_err(failed)? else { return Ok(()) };
        let name = query.name();
        if let Some(stored) = self.store.load(FactKind::Pools, &name, |_| true).await {
            return auction.add_pools(&stored);
        }
        let is_final = self.is_deep(query.block);
        let fetched = self.fetcher.patient().run(query.fetch(&self.services)).await;
        let pools = fetched.map_err(|cause| failed(&cause))?;
        self.store.save(FactKind::Pools, name, &pools, is_final).await;
        auction.add_pools(&pools)
    }
}
