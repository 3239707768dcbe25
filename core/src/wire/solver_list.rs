//! One page of the list of solvers in CoW's content service, from which CoW Explorer takes names.

use alloy_primitives::Address;
use serde::Deserialize;

use super::lenient::Maybe;

/// An answer of `/solver-networks`.
#[derive(Deserialize)]
pub(crate) struct SolverPage {
    data: Vec<Maybe<Record<Deployment>>>,
    #[serde(default)]
    meta: Maybe<Meta>,
}

#[derive(Deserialize)]
struct Record<T> {
    attributes: T,
}

#[derive(Deserialize)]
struct Deployment {
    address: String,
    solver: Relation,
}

#[derive(Deserialize)]
struct Relation {
    data: Record<Solver>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Solver {
    display_name: Option<String>,
    solver_id: Option<String>,
}

#[derive(Deserialize)]
struct Meta {
    pagination: Pagination,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pagination {
    page_count: usize,
}

impl SolverPage {
    /// How many pages the whole list has.
    pub(crate) fn pages(&self) -> usize {
        self.meta.0.as_ref().map_or(1, |meta| meta.pagination.page_count)
    }

    /// Each address with its solver's name. Entries of another shape are left out.
    pub(crate) fn names(self) -> impl Iterator<Item = (Address, String)> {
        self.data.into_iter().filter_map(|entry| {
            let Deployment { address, solver } = entry.0?.attributes;
            let Solver { display_name, solver_id } = solver.data.attributes;
            Some((address.trim().parse().ok()?, display_name.or(solver_id)?))
        })
    }
}
