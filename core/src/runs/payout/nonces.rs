//! The team's transactions that no auction leads to: cancellations, approvals, and attempts that
//! reverted before one landed.
//!
//! An account numbers its transactions, so a number that is missing among those found shows one
//! that is missing. A node with old state tells its block. Any other is searched just before the
//! next transaction, where a failed attempt would be.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use alloy_primitives::{Address, B256};
use serde_json::json;

use super::accountant::Accountant;
use crate::facts::fate::block_with_transactions;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Nodes;
use crate::payout::books::{Books, GasSearch};
use crate::protocol::network::Network;
use crate::scan::Blocks;
use crate::wire::lenient::Number;

/// The most transactions that are sought for one address.
const MAX_SOUGHT: usize = 20_000;
/// The search ends when this many in a row have not been found.
const FRUITLESS: usize = 16;

/// One sender on one chain.
#[derive(Clone, Copy)]
struct Account {
    network: Network,
    address: Address,
}

impl Account {
    /// How many transactions it had sent by the end of `block`, if the node knows.
    fn sent_by(self, evidence: &Evidence<'_>, block: u64) -> Result<Option<u64>, Pending> {
        let params = json!([self.address, format!("{block:#x}")]);
        let need = Nodes::Of(self.network).rpc::<Number>("eth_getTransactionCount", params);
        Ok(evidence.ask(&need.optional())?.found().and_then(|count| count.small()))
    }

    /// Its transactions in the block where it used `nonce`, or else in the last few where it may have.
    fn search(
        self,
        evidence: &Evidence<'_>,
        nonce: u64,
        within: Blocks,
    ) -> Result<Vec<B256>, Pending> {
        let Blocks(mut first, mut last) = within;
        while first < last {
            let middle = first.midpoint(last);
            match self.sent_by(evidence, middle)? {
                Some(count) if count > nonce => last = middle,
                Some(_) => first = middle + 1,
                None => break,
            }
        }
        let first = first.max(last.saturating_sub(2 * self.network.chain().deadline_blocks));
        let blocks = evidence
            .ask_each((first..=last).map(|it| block_with_transactions(self.network, it)))?;
        let listed = blocks.into_iter().filter_map(|it| it.found()).flat_map(|it| &it.transactions);
        Ok(listed.filter(|tx| tx.from == Some(self.address)).map(|tx| tx.hash).collect())
    }

    /// Its nonces that the books lack, in stretches, each with the blocks in which it was used.
    /// `ends` are its counts before and after the period.
    fn missing(
        self,
        books: &Books,
        [before, after]: [Option<u64>; 2],
    ) -> Vec<(Range<u64>, Blocks)> {
        let Blocks(first_block, last_block) = books.period.blocks;
        let sent = books.transactions.iter().filter(|row| row.sender == Some(self.address));
        let known: BTreeMap<u64, u64> = sent.filter_map(|row| row.nonce.zip(row.block)).collect();
        let mut stretches = Vec::new();
        let mut next = before.map(|count| (count, first_block));
        for (nonce, block) in known.into_iter().chain(after.map(|count| (count, last_block))) {
            let stretch = next.map(|(first, from)| (first..nonce, Blocks(from, block)));
            stretches.extend(stretch.filter(|(nonces, _)| !nonces.is_empty()));
            next = Some((nonce.saturating_add(1), block));
        }
        stretches
    }
}

impl<E: 'static> Accountant<'_, E> {
    pub(super) async fn find_other_transactions(&self, books: &mut Books) {
        let Blocks(first, last) = books.period.blocks;
        books.gas_search = GasSearch { unfound: 0, has_ends: true };
        for address in books.solvers.clone() {
            let account = Account { network: books.network, address };
            let ends = self.ask(move |evidence| {
                let before =
                    first.checked_sub(1).map_or(Ok(Some(0)), |it| account.sent_by(evidence, it));
                let after = account.sent_by(evidence, last);
                Ok([before?, after?])
            });
            let ends = ends.await;
            self.fill(books, account, ends).await;
            let unfound = account.missing(books, ends).into_iter().map(|(it, _)| it.end - it.start);
            books.gas_search.unfound = unfound.fold(books.gas_search.unfound, u64::saturating_add);
            books.gas_search.has_ends &= ends.iter().all(Option::is_some);
        }
    }

    async fn fill(&self, books: &mut Books, account: Account, ends: [Option<u64>; 2]) {
        let missing = account.missing(books, ends).into_iter();
        let missing = missing.flat_map(|(nonces, blocks)| nonces.map(move |nonce| (nonce, blocks)));
        let missing: Vec<_> = missing.take(MAX_SOUGHT).collect();
        let mut known: BTreeSet<B256> = books.transactions.iter().map(|row| row.tx_hash).collect();
        for some in missing.chunks(FRUITLESS) {
            let searches = some.iter().map(|&(nonce, blocks)| {
                self.ask(move |evidence| account.search(evidence, nonce, blocks))
            });
            let mut found = self.each(searches).await.concat();
            found.retain(|hash| known.insert(*hash));
            if found.is_empty() {
                return;
            }
            let rows = found.into_iter().map(|hash| self.transaction(account.address, hash));
            self.each(rows).await.into_iter().for_each(|row| books.add_transaction(row));
        }
    }
}
