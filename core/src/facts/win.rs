//! Whether a winning bid was settled by its auction's deadline.

use crate::protocol::network::Network;

/// Whether a win for which the record names no transaction may be called unsettled at `head`.
///
/// The API links a settlement some time after it lands. It is given a minute past the deadline,
/// and at least 32 blocks.
pub(crate) fn is_overdue(network: Network, deadline_block: u64, head: u64) -> bool {
    let a_minute = 60_000_u64.div_ceil(network.chain().block_millis);
    head.saturating_sub(deadline_block) >= a_minute.max(32)
}
