//! Whose settlements an audit takes, when that is more than one address.

use alloy_primitives::Address;

use super::Scope;

/// A [`Scope`] with further addresses of the same kind: a treasury's wallets, or the addresses from
/// which one team solves. They count as one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Parties {
    /// Their kind, and the first of them.
    pub(crate) scope: Scope,
    /// All of them, each once.
    addresses: Vec<Address>,
}

impl Parties {
    pub(crate) fn new(scope: Scope, others: &[Address]) -> Self {
        let mut addresses = Vec::new();
        for address in scope.address().iter().chain(others) {
            if !addresses.contains(address) {
                addresses.push(*address);
            }
        }
        Self { scope, addresses }
    }

    /// All but the first.
    pub(crate) fn others(&self) -> &[Address] {
        self.addresses.get(1..).unwrap_or(&[])
    }

    pub(crate) fn partner(&self) -> Option<Address> {
        if let Scope::Partner(partner) = self.scope { Some(partner) } else { None }
    }

    /// Empty unless they are wallets.
    pub(crate) fn wallets(&self) -> &[Address] {
        if matches!(self.scope, Scope::Owner(_)) { &self.addresses } else { &[] }
    }

    /// Empty unless they are solvers.
    pub(crate) fn solvers(&self) -> &[Address] {
        if matches!(self.scope, Scope::Solver(_)) { &self.addresses } else { &[] }
    }
}

impl From<Scope> for Parties {
    fn from(scope: Scope) -> Self {
        Self::new(scope, &[])
    }
}
