//! What a statement is to cover, and how that falls into one plan for each chain.

use alloy_primitives::Address;

use super::auditor::{Error, Plan, Start};
use crate::audit::statement::Terms;
use crate::audit::{PartnerCut, Scope, Wallet, WalletError};
use crate::protocol::network::{Env, Network};
use crate::scan::{Dates, Moment};

/// The most wallets of one statement. Each takes two requests a chain, even from a cache.
const MAX_WALLETS: usize = 500;

/// Whose trades to audit, on which chains and over which dates. With no wallet, solver or partner
/// it takes every settlement.
///
/// ```
/// use cowitness_core::runs::audit::StatementPlan;
/// use cowitness_core::scan::Moment;
///
/// let mut plan = StatementPlan::default();
/// plan.add_wallet(&format!("Treasury=0x{}", "ab".repeat(20)))?;
/// plan.add_network("base");
/// plan.add_network("gnosis");
/// plan.start = Some("2026-07-01".parse::<Moment>()?.into());
/// plan.until = Some("2026-10-01".parse()?);
/// assert_eq!(plan.chains().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StatementPlan {
    /// The deployment.
    pub env: Env,
    /// The chains. A wallet that names its own chain is audited there, and only there.
    pub networks: Vec<Network>,
    /// Only these wallets' trades.
    pub wallets: Vec<Wallet>,
    /// Or only the settlements from these addresses of one solver.
    pub solvers: Vec<Address>,
    /// Or only the trades that pay a fee to this address.
    pub partner: Option<Address>,
    /// CoW's share of that partner's fees.
    pub partner_cut: PartnerCut,
    /// Without it, an audit of wallets takes their whole history.
    pub start: Option<Start>,
    /// The first moment that is left out.
    pub until: Option<Moment>,
    /// The last block, in place of `until`. Blocks can be given for one chain only.
    pub last_block: Option<u64>,
    /// Only the newest so many settlements of each chain.
    pub limit: Option<usize>,
    /// As [`Plan::scans`].
    pub scans: bool,
    /// Whether the statement keeps every settlement's row, as its table needs.
    pub keeps_rows: bool,
    /// Whether to write an evidence folder to [`Place::Output`](crate::runs::Place::Output).
    pub saves_evidence: bool,
    /// A sentence for each part that was asked for and cannot be covered.
    left_out: Vec<String>,
    /// Whether wallets were asked for, even if none of them can be covered.
    is_of_wallets: bool,
    unreachable: Vec<Network>,
}

impl StatementPlan {
    /// Adds a chain by its name or id. An unknown one is named in the report, and costs only itself.
    pub fn add_network(&mut self, name: &str) {
        match name.parse() {
            Ok(network) => self.networks.push(network),
            Err(unknown) => self.left_out.push(format!("One chain was not audited: {unknown}.")),
        }
    }

    /// Adds a wallet as it was pasted. One on an unknown chain is named in the report, and costs
    /// only itself.
    pub fn add_wallet(&mut self, pasted: &str) -> Result<(), WalletError> {
        self.is_of_wallets = true;
        match pasted.parse() {
            Ok(wallet) => self.wallets.push(wallet),
            Err(unknown @ WalletError::UnknownChain { .. }) => {
                self.left_out.push(format!("One wallet was not audited: {unknown}."));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Gives up a chain for a cause that the host knows, such as having no node for it.
    pub fn leave_out(&mut self, network: Network, cause: &str) {
        self.unreachable.push(network);
        self.left_out.push(not_audited(network, cause));
    }

    /// Whether some part that was asked for is known to be impossible.
    pub fn has_left_out(&self) -> bool {
        !self.left_out.is_empty()
    }

    /// Every chain that it names, each once.
    pub fn chains(&self) -> Vec<Network> {
        let mut chains = Vec::new();
        for network in
            self.networks.iter().copied().chain(self.wallets.iter().filter_map(Wallet::network))
        {
            if !chains.contains(&network) {
                chains.push(network);
            }
        }
        chains
    }

    /// `None` if no wallet is meant for the chain.
    fn on(&self, network: Network) -> Option<Plan> {
        let is_named = self.networks.is_empty() || self.networks.contains(&network);
        let is_here = |wallet: &&Wallet| wallet.network().map_or(is_named, |own| own == network);
        let wallets: Vec<_> = self.wallets.iter().filter(is_here).map(Wallet::address).collect();
        let (scope, others) =
            match (wallets.split_first(), self.solvers.split_first(), self.partner) {
                (Some((first, others)), ..) => (Scope::Owner(*first), others),
                _ if self.is_of_wallets || !self.wallets.is_empty() => return None,
                (_, Some((first, others)), _) => (Scope::Solver(*first), others),
                (.., Some(partner)) => (Scope::Partner(partner), &[][..]),
                _ => (Scope::Everything, &[][..]),
            };
        let Self { start, until, last_block, limit, scans, .. } = *self;
        let others = others.to_vec();
        Some(Plan { network, env: self.env, scope, others, start, until, last_block, limit, scans })
    }

    /// The same as a watch's plan. A watch follows one chain, and one wallet at most.
    pub fn for_watch(&self) -> Result<Plan, Error> {
        let (terms, mut plans) = self.split(false)?;
        match plans.pop() {
            _ if !terms.left_out.is_empty() => Err(Error::Impossible(terms.left_out.join(" "))),
            Some(plan) if plans.is_empty() && plan.parties().wallets().len() <= 1 => Ok(plan),
            _ => Err(Error::Impossible(
                "a watch follows one chain, and one wallet or one solver's addresses; start a watch for each".to_owned(),
            )),
        }
    }

    /// The plan of each chain that can be tried, and the terms that they share.
    pub(super) fn split(&self, compares_pools: bool) -> Result<(Terms, Vec<Plan>), Error> {
        self.check()?;
        let mut left_out = self.left_out.clone();
        let mut plans = Vec::new();
        for network in self.chains().into_iter().filter(|it| !self.unreachable.contains(it)) {
            match self.on(network) {
                Some(plan) => plans.push(plan),
                None => left_out.push(not_audited(network, "every wallet names another chain")),
            }
        }
        let is_of_partner = plans.iter().any(|plan| matches!(plan.scope, Scope::Partner(_)));
        let partner_cut = is_of_partner.then_some(self.partner_cut);
        Ok((
            Terms {
                env: self.env,
                wallets: self.wallets.clone(),
                partner_cut,
                left_out,
                compares_pools,
            },
            plans,
        ))
    }

    fn check(&self) -> Result<(), Error> {
        let refuse = |reason: String| Err(Error::Impossible(reason));
        Dates::new(self.start.and_then(Start::moment), self.until)?;
        let has_blocks = self.last_block.is_some() || matches!(self.start, Some(Start::Block(_)));
        if has_blocks && self.chains().len() > 1 {
            return refuse(
                "each chain numbers its own blocks; for several chains, give dates with --since and --until".to_owned(),
            );
        }
        if self.wallets.len() > MAX_WALLETS {
            return refuse(format!("an audit takes at most {MAX_WALLETS} wallets; split them"));
        }
        if self.chains().is_empty() && self.left_out.is_empty() {
            return refuse("name the chain with --network, or give --rpc-url".to_owned());
        }
        Ok(())
    }
}

impl Start {
    /// `None` for a block.
    pub(super) fn moment(self) -> Option<Moment> {
        match self {
            Self::Block(_) => None,
            Self::Ago(period) => Some(Moment::Ago(period)),
            Self::At(time) => Some(Moment::At(time)),
        }
    }
}

pub(super) fn not_audited(network: Network, cause: &str) -> String {
    format!("{} was not audited: {cause}.", network.title())
}
