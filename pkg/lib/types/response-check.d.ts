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
  win?: Win | null;
  consistency?: Consistency | null;
  orders?: OrderResult[];
  /** The best first, up to a limit. */
  solutions?: SolutionResult[];
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** How an answer, a solution or an order fared. */
type Fate = "no_bid" | "filtered" | "proposed" | "not_proposed" | "unproven" | "dropped" | "rejected";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** What a win is worth. The production calculation is not public, so these are estimates. */
type Win = {
  score_wei: Amount;
  reference_score_wei: Amount;
  uncapped_reward_wei: Amount;
  /** `null` where the fees that cap it are unknown. */
  reward_wei: Amount | null;
  /** What failing to settle would cost. */
  penalty_at_stake_wei: Amount;
};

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
};

/** An order, and the groups under which reports count it. */
type Label = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  pair: string;
  size: string;
};

type SolutionResult = {
  id: number;
  outcome: Fate;
  /** For a dropped solution, the score before protocol fees, if it has one. */
  score_wei: Amount | null;
  /** What stands behind a solution's prices. */
  proof?: "consistent_as_declared" | "unproven";
  /** Why it is dropped or unproven. */
  reason?: string;
  detail?: string;
  trades?: TradeResult[];
  simulation?: Simulated | null;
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
  /** Execution and calldata. Reading balances first warms storage, so a real transaction differs. */
  gas: number;
  /** What the settlement contract lost, beyond rounding, at the reference prices. */
  buffer_loss_wei: Amount;
  /** Of the traders and of the settlement contract. */
  balance_changes: BalanceChange[];
  calldata: `0x${string}`;
};

type BalanceChange = {
  holder: Address;
  token: Address;
  change: Amount;
};

/** hexadecimal string */
type Address = `0x${string}`;
