// Generated from the Rust types: see docs/formats.md.
export type { BacktestLosses };

/** Why a solver lost the orders that it lost. It serializes as JSON. */
type BacktestLosses = {
  format: number;
  network: Network | null;
  /** The engine's name, or the address of the real bids. */
  solver: string;
  basis: Bidder;
  auctions: number;
  /** Auctions with a wrong reference price, or without the record that would tell. */
  auctions_left_out: number;
  orders_won: number;
  lost: LossTotal;
  causes: ByCause[];
  /** A change is left out if a smaller one of its kind wins as much. */
  changes: Gain[];
  pairs: ByName[];
  sizes: ByName[];
  rivals: ByRival[];
  pools: ByPool[];
  /** Those that were lost by less than 5 basis points of price. */
  near_misses: LossTotal;
  /** The nearest of them. */
  nearest: LostOrder[];
  /** The largest on which the solver bid. */
  largest: LostOrder[];
  /** What is missing from the run, or doubtful in it. */
  notices: string[];
  /** Every lost order, by auction. A `_meta` line leaves this out. */
  orders?: LostOrder[] | null;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Whose bids are meant. */
type Bidder = "engine" | "real_bids";

/** Some lost orders together. */
type LossTotal = {
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
};

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** Why an order was lost. */
type Cause = "own_fee" | "route" | "smaller_fill" | "tie" | "other_orders" | "filtered" | "not_proposed" | "unproven" | "rejected" | "deadline" | "no_bid";

/** The orders that were lost for one cause. */
type ByCause = {
  cause: Cause;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
  /** What the solver kept for itself in these bids. */
  own_fee_wei: Amount | null;
  reasons: Record<string, number>;
};

/** What one change would have won, had the rivals bid as they did. */
type Gain = {
  change: Change;
  orders: number;
  score_wei: Amount;
};

/** One thing that a solver could do otherwise. */
type Change = "fee_at_cost" | "no_fee" | "one_bps_better" | "five_bps_better" | "twenty_five_bps_better" | "split_batches" | "propose_more" | "prove_prices";

/** The orders that were lost on one pair, or of one size. */
type ByName = {
  name: string;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
};

/** The orders that were lost to one solver. */
type ByRival = {
  solver: Address;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** The orders that were lost to transactions through one pool that the solver's route did not name. */
type ByPool = {
  /** Its address, or the id of a Uniswap V4 pool. */
  pool: `0x${string}`;
  /** Whose event it logged. A fork of that protocol has the same name. */
  protocol: string;
  /** Whether the auction's body offered it to the engine. */
  in_body?: boolean;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
  /** In some of them, the solver's own calls may have reached the pool without naming it. */
  may_be_used: boolean;
};

/** One order that was lost in one auction. */
type LostOrder = {
  auction_id: number;
  order: Label;
  cause: Cause;
  /** The driver's or the proof's reason, where there is one. */
  reason: string | null;
  rival: Address | null;
  /** What was at stake: the real winner's score on the order, or the solver's own if nobody won it. */
  score_wei: Amount;
  /** The solver's own score on the order. */
  offered_wei: Amount | null;
  /** The score that its bid lacked. */
  short_wei: Amount | null;
  /** How much better the rival's price was. */
  gap_bps: number | null;
  /** What the solver kept for itself. */
  own_fee_wei: Amount | null;
  /** The pools of the winner's transaction that the solver's route does not name. */
  pools: UsedPool[];
  /** The solver's route has calls of its own, which may reach those pools without naming them. */
  has_custom_route: boolean;
};

/** An order, and the groups under which reports count it. */
type Label = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  pair: string;
  size: string;
};

/** A pool that a winner swapped through. */
type UsedPool = {
  /** Its address, or the id of a Uniswap V4 pool. */
  pool: `0x${string}`;
  /** Whose event it logged. A fork of that protocol has the same name. */
  protocol: string;
  /** Whether the auction's body offered it to the engine. */
  in_body?: boolean;
};
