//! What one transaction did on CoW Protocol. Each module builds on those before it:
//!
//! | Module | Answers |
//! |---|---|
//! | [`execution`] | Which copy of the transaction and its receipt can be believed? Did it succeed? |
//! | [`route`] | Which settlements does it hold, which call made each, and who sent it? |
//! | [`link`] | Which auction's record does each settlement answer? |
//! | [`bids`] | Which of that record's winning bids, and is the tie sure enough to accuse on? |
//! | [`fills`] | Which signed order stands behind each trade? |
//! | [`flows`] | Which tokens moved? |
//! | [`revert`] | Why did it fail? |

pub(crate) mod bids;
pub(crate) mod execution;
pub(crate) mod fills;
pub(crate) mod flows;
pub(crate) mod link;
pub(crate) mod payouts;
pub(crate) mod revert;
pub(crate) mod route;
