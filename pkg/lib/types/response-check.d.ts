// Generated from the Rust types: see docs/formats.md.
export type { ResponseCheck };

/** What the official driver would make of a response. It serializes with every amount as a string. */
type ResponseCheck = {
  format: number;
  network: Network;
  auction_id: number | null;
  outcome: Fate;
  rejection?: {
    /** The driver's own label. */
    driver_result: string;
    reason: string;
    detail?: string;
  };
  /** The fair, proven, proposed solutions that can win together. Capture counts this. */
  score_wei: Amount;
  n_solutions: number;
  /** Those that the driver keeps. */
  n_valid: number;
  dropped?: Record<string, number>;
  proofs?: Record<string, number>;
  implausible?: number;
  /** Why a simulation that was asked for did not take place. */
  not_simulated?: string | null;
  /** The place of its best proposal among the real bids, from 1, as the protocol ranks them. */
  rank?: number | null;
  win?: Win | null;
  consistency?: Consistency | null;
  orders?: OrderResult[];
  /** The best first, up to a limit. */
  solutions?: SolutionResult[];
  /** How many more there are. They are judged and counted as the listed ones are. */
  solutions_not_listed?: number;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** How an answer, a solution or an order fared. */
type Fate = "no_bid" | "filtered" | "proposed" | "not_proposed" | "unproven" | "dropped" | "rejected";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** What a win is worth. CoW may correct prices or exclude an auction, so these are estimates. */
type Win = {
  score_wei: Amount;
  reference_score_wei: Amount;
  uncapped_reward_wei: Amount;
  /** `null` where the fees that cap it are unknown. */
  reward_wei: Amount | null;
  /** What failing to settle would cost. */
  penalty_at_stake_wei: Amount;
  /** `null` unless it was simulated or declared. */
  gas: number | null;
  gas_source: GasSource | null;
  /** That gas at the body's `effectiveGasPrice`. */
  gas_cost_wei: Amount | null;
  /** The solver's own fees, at the auction's prices of their tokens. */
  network_fee_wei: Amount | null;
  /** What its simulated route fell short of its prices, which the solver pays. */
  slippage_wei?: Amount | null;
  /** The reward and the fees, less gas and slippage, if it settles in time. */
  net_wei: Amount | null;
};

/** How a win's gas is known, from the more to the less certain. */
type GasSource =  | "declared";

/** The terms of the consistency metric with the solver in the field. */
type Consistency = {
  shares: number;
  orders_bid: number;
  /** Some fees were unknown, so what the trader would have kept is estimated. */
  estimated?: boolean;
  field: Record<string, number>;
};

type OrderResult = {
  order: Label;
  outcome: Fate;
  /** Its part of the entry's `score_wei`. */
  score_wei: Amount;
  /** How an order's fee policies are known, from the most to the least certain. */
  fee_policies?: "exempt" | "body" | "unknown";
  /** The solver whose bid took the order's pair, or set the baseline that was missed. */
  lost_to?: `0x${string}`;
  /** By how much that bid scored more: on the whole, or on the pair if it set the baseline. */
  behind_wei?: string;
  /** The same on this order alone, where that bid holds it too. */
  behind_on_order_wei?: Amount | null;
  /** `null` if it was not proposed. */
  offer?: Offer | null;
  /** `null` unless a bid kept the proposal from winning. */
  gap?: Gap | null;
  /** Its part of the entry's consistency `shares`. */
  share?: number;
  /** The pools of the real winner's route that the solver's solutions for this order name too. */
  pools_shared?: `0x${string}`[];
  /** Those solutions have calls of their own, which may reach other pools without naming them. */
  has_custom_route?: boolean;
};

/** An order, and the groups under which reports count it. */
type Label = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  pair: string;
  size: string;
};

/** A proposal's part in one order. The four amounts are atoms on the order's own side: sold by a sell order, and bought by a buy order. */
type Offer = {
  score_wei: Amount;
  /** The solver's own fee; `null` if the sell token has no price. */
  network_fee_wei: Amount | null;
  /** What the proposal fills. */
  filled: Amount;
  /** What the auction showed as open. */
  open: Amount;
  /** What the order was signed for. */
  size: Amount;
  /** What this auction's real winners filled. */
  executed: Amount;
};

/** How far a proposal was from winning. A batch's amounts are divided evenly among its orders. */
type Gap = {
  /** The score that it lacked to draw level. */
  short_wei: Amount;
  /** How much better the rival's price on this order was, if the rival held it too. */
  bps: number | null;
  /** What the solver kept: its `fee`, and whatever its route gives beyond its prices. */
  own_fee_wei: Amount | null;
  /** How much higher its score would have been had it kept nothing. */
  fee_score_wei: Amount;
  gas_cost_wei: Amount | null;
};

type SolutionResult = {
  id: number;
  /** The ids of its parts, if the driver merged it. `id` is one of them. */
  merged_ids?: number[];
  outcome: Fate;
  /** For a dropped solution, the score before protocol fees, if it has one. */
  score_wei: Amount | null;
  /** What stands behind a solution's prices. */
  proof?: "consistent_as_declared" | "unproven" | "unchecked";
  /** Steps that were recomputed from the body's pools pay for its trades. */
  recomputed?: boolean;
  /** Why it is dropped, unproven or unchecked. */
  reason?: string;
  detail?: string;
  trades?: TradeResult[];
  simulation?: Simulated | null;
  /** The solution's own `gas`. */
  declared_gas?: number | null;
  /** Only the replay of a single auction has it. */
  route?: RouteStep[];
};

/** The amounts that the driver would bid, after all fees. */
type TradeResult = {
  order: Label;
  sold: Amount;
  bought: Amount;
  /** `null` for liquidity that the solver brings, which does not score. */
  score_wei: Amount | null;
  fee_policies: FeeSource;
};

/** How an order's fee policies are known, from the most to the least certain. */
type FeeSource = "exempt" | "body" | "unknown";

type Simulated = {
  block: number;
  succeeded: boolean;
  revert_reason?: string | null;
  /** What the transaction uses, without any fee for data on a rollup's parent chain. */
  gas: number;
  /** The node ran the transaction itself. Otherwise `gas` is measured inside a call, where storage is warm and refunds are not seen. */
  gas_is_exact?: boolean;
  /** What the settlement contract lost, beyond rounding, at the reference prices. */
  buffer_loss_wei: Amount;
  /** By how much the route fell short, which the solver pays. Its own fee is not set against this. */
  slippage_wei: Amount;
  /** Of the traders and of the settlement contract. */
  balance_changes: BalanceChange[];
  /** The settlement contract, the flash-loan router or the first wrapper. */
  to: Address | null;
  calldata: `0x${string}`;
  access_list?: Access[];
};

type BalanceChange = {
  holder: Address;
  token: Address;
  change: Amount;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** An entry of a transaction's access list (EIP-2930), as nodes write it. */
type Access = {
  address: Address;
  storageKeys: FixedBytes[];
};

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** One of a solution's main interactions. */
type RouteStep = {
  /** The id of one of the body's pools; `null` for a call of the engine's own. */
  pool_id: string | null;
  /** The pool, or the contract that is called. */
  address: Address | null;
  /** The buffers stand in for it, so it is not run. */
  internalized: boolean;
  inputs: RouteAmount[];
  outputs: RouteAmount[];
};

/** An amount that a step declares. */
type RouteAmount = {
  token: Address;
  symbol: string;
  decimals: number | null;
  atoms: Amount;
};
