//! The JSON of nodes and of the orderbook, parsed once into domain types. Unknown keys are ignored.

pub(crate) mod app_data;
pub(crate) mod balancer_pools;
pub(crate) mod block;
pub(crate) mod canonical;
pub(crate) mod cap_body;
pub(crate) mod competition;
pub(crate) mod in_order;
pub(crate) mod lenient;
pub(crate) mod logs;
pub(crate) mod node;
mod order_modes;
pub(crate) mod orderbook;
pub(crate) mod policy;
pub(crate) mod solve_pool;
pub(crate) mod solve_request;
pub(crate) mod solve_response;
pub(crate) mod solver_list;
pub(crate) mod transaction;
