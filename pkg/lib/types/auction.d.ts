import type {
  Amount,
  Env,
  Hex,
  Network,
  OrderKind,
  PolicySource,
  ReportBase,
  Token,
} from "./common.js";

/** How the auctioneer's record compares with the rules. It accuses no solver. */
export type AuctionVerdict = "AGREES" | "INCOMPLETE" | "DISAGREES";

export interface AuctionAudit extends ReportBase {
  kind: "auction_audit";
  subject: {
    network: Network;
    chain_id: number;
    env: Env;
    auction_id: string | null;
    start_block: number | null;
    deadline_block: number | null;
  };
  overall: AuctionVerdict;
  summary: Record<
    "bids" | "winners" | "filtered" | "scores_reproduced" | "late" | "never_landed",
    number
  >;
  selection: { verdict: AuctionVerdict; detail: string; discrepancies: string[] };
  /** From first place to last. */
  bids: Bid[];
  rewards: Reward[];
  generated_at: string;
}

export interface Bid {
  rank: number | null;
  solver: Hex | null;
  outcome: "won" | "lost" | "filtered";
  reason: string;
  reported_score: Amount | null;
  recomputed_score: Amount | null;
  score_lower_bound: Amount | null;
  score_check: "reproduced" | "unconfirmed" | "differs" | "not_computable";
  score_detail: string;
  policy_source: PolicySource;
  /** For a winner. */
  landing: {
    status: "on_time" | "late" | "never" | "unknown";
    tx_hash: Hex | null;
    block: number | null;
    detail: string;
  } | null;
  orders: BidOrder[];
}

/** The surplus and the fees are in atoms of the surplus token, and the score is in wei. */
export interface BidOrder {
  uid: Hex | null;
  kind: OrderKind | null;
  sell_token: Token | null;
  buy_token: Token | null;
  sell_amount: Amount | null;
  buy_amount: Amount | null;
  /** False for liquidity that the solver brought. */
  scores: boolean | null;
  surplus: Amount | null;
  fees: Amount | null;
  protocol_fee: Amount | null;
  partner_fee: Amount | null;
  score: Amount | null;
  policy_source: PolicySource | null;
  not_computable: string | null;
}

/** One winning solver's reward, in wei. A negative one is a penalty. */
export interface Reward {
  solver: Hex;
  /** The production calculation is not public. */
  estimate: true;
  reward: Amount | null;
  uncapped_reward: Amount | null;
  winning_total: Amount | null;
  reference_score: Amount | null;
  missed_score: Amount | null;
  protocol_fees: Amount | null;
  detail: string;
}
