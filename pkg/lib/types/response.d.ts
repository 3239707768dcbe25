import type { Amount, Hex, Network } from "./common.js";

export type ResponseOutcome =
  "proposed" | "not_proposed" | "filtered" | "unproven" | "dropped" | "no_bid" | "rejected";

/** What stands behind a solution's prices. */
export type Proof = "consistent_as_declared" | "unproven";

/** An order whose fee policies are `unknown` is scored without them. */
export type FeeSource = "exempt" | "body" | "unknown";

export interface OrderLabel {
  uid: Hex;
  pair: string;
  size: string;
}

/** What the official driver would make of a response. A list or count that is empty is absent. */
export interface ResponseCheck {
  format: number;
  network: Network;
  auction_id: number | null;
  outcome: ResponseOutcome;
  /** Why the driver refuses the whole response. */
  rejection?: { driver_result: string; reason: string; detail?: string };
  /** Of the fair, proven, proposed solutions that can win together. */
  score_wei: Amount;
  n_solutions: number;
  /** Those that the driver keeps. */
  n_valid: number;
  /** How many for each reason. */
  dropped?: Record<string, number>;
  proofs?: Partial<Record<Proof, number>>;
  implausible?: number;
  orders?: {
    order: OrderLabel;
    outcome: ResponseOutcome;
    score_wei: Amount;
    fee_policies?: FeeSource;
    lost_to?: Hex;
    behind_wei?: Amount;
  }[];
  solutions?: CheckedSolution[];
}

export interface CheckedSolution {
  /** The solver's own, which JavaScript rounds past 2^53. */
  id: number;
  outcome: ResponseOutcome;
  score_wei: Amount | null;
  proof?: Proof;
  reason?: string;
  detail?: string;
  trades?: {
    order: OrderLabel;
    sold: Amount;
    bought: Amount;
    score_wei: Amount | null;
    fee_policies: FeeSource;
  }[];
}
