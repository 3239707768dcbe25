//! The settlements on the chain that no record accounts for.
//!
//! Each names an auction whose record is missing, or comes from no auction. If the team sent it,
//! its gas is the team's all the same.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};

use super::accountant::Accountant;
use super::walk::Walk;
use crate::facts::fate::FateKind;
use crate::facts::settlement::execution::{Execution, SecondOpinion};
use crate::facts::settlement::route::{Route, Settlement};
use crate::fetch::evidence::{Pending, Stop};
use crate::fetch::need::Nodes;
use crate::payout::books::Books;
use crate::payout::rows::{AuctionRow, TransactionRow};
use crate::payout::transaction;
use crate::text::count;

/// The most that are looked at. More than this means that a whole stretch of records is gone.
const MAX_STRAYS: usize = 500;

/// The settlements of the period that no row has explained so far.
pub(super) struct Strays(pub(super) BTreeSet<B256>);

impl Strays {
    /// Adds an auction to the books, and strikes off the settlements that it explains.
    pub(super) fn explain(&mut self, books: &mut Books, row: AuctionRow) {
        for winner in &row.winners {
            // Whoever settled a win otherwise may be the team, so that is still looked at.
            let wins = winner.reward.wins.iter().filter(|it| it.fate != FateKind::SettledOtherwise);
            let is_own = books.solvers.contains(&winner.reward.solver);
            let sent = winner.transactions.iter().flatten().filter(|_| is_own);
            for hash in wins.filter_map(|win| win.tx_hash).chain(sent.map(|sent| sent.tx_hash)) {
                self.0.remove(&hash);
            }
        }
        books.add(row);
    }

    pub(super) async fn look_into<E: 'static>(
        mut self,
        accountant: &Accountant<'_, E>,
        walk: &mut Walk<'_, '_, E>,
        books: &mut Books,
    ) {
        if let Some(unread) = self.0.len().checked_sub(MAX_STRAYS).filter(|unread| *unread > 0) {
            walk.add_gap(format!(
                "No record that the API gave explains a further {}. It keeps records for about two months.",
                count(unread, "settlement")
            ));
        }
        let mut found =
            accountant.each(self.0.iter().take(MAX_STRAYS).map(|it| accountant.stray(*it))).await;
        found.sort();
        let mut own = Vec::new();
        for (hash, stray) in found {
            let Some(Stray { solver, auction_id }) = stray else {
                walk.add_gap(format!("Settlement {hash} is in no record, and no node gave it."));
                continue;
            };
            if let Some(id) = auction_id.filter(|id| solver.is_some() || walk.is_plausible(*id)) {
                walk.insist_on(id, &mut |row| self.explain(books, row)).await;
            }
            own.extend(solver.map(|solver| (solver, hash)));
        }
        own.retain(|(_, hash)| self.0.contains(hash));
        let rows = own.into_iter().map(|(solver, hash)| accountant.transaction(solver, hash));
        accountant.each(rows).await.into_iter().for_each(|row| books.add_transaction(row));
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stray {
    /// The team's address that sent it, if one did.
    solver: Option<Address>,
    auction_id: Option<u64>,
}

impl<E: 'static> Accountant<'_, E> {
    async fn stray(&self, hash: B256) -> (B256, Option<Stray>) {
        let view = self.view.clone();
        let stray = self.ask(move |evidence| {
            let network = view.book.network;
            let nodes = Nodes::Of(network);
            let execution =
                match Execution::observe(evidence, network, nodes, hash, SecondOpinion::Nobody) {
                    Ok(execution) => execution,
                    Err(Stop::Pending) => return Err(Pending),
                    Err(Stop::Failed(_)) => return Ok(None),
                };
            let route = Route::follow(&execution, None);
            let is_ours = |it: &&Settlement<'_>| it.contract == view.book.env.contract();
            Ok(Some(Stray {
                solver: route.senders(&execution).into_iter().find(|it| view.team.contains(it)),
                auction_id: route
                    .settlements
                    .iter()
                    .filter(is_ours)
                    .find_map(Settlement::named_auction),
            }))
        });
        (hash, stray.await)
    }

    /// A transaction of the team that answers no win on record.
    pub(super) async fn transaction(&self, solver: Address, hash: B256) -> TransactionRow {
        let network = self.view.book.network;
        self.ask(move |evidence| transaction::account(evidence, network, solver, hash, None)).await
    }
}
