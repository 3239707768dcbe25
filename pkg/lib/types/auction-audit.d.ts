// Generated from the Rust types: see docs/formats.md.
export type { AuctionAudit };

/** The audit of one auction. In its JSON, amounts are decimal strings. */
type AuctionAudit = {
  schema_version: string;
  kind: "auction_audit";
  tool_version: string;
  subject: AuctionSubject;
  overall: Verdict;
  summary: BidCounts;
  selection: Selection;
  /** From first place to last. */
  bids: Bid[];
  rewards: Reward[];
  /** What the nodes did instead of answering, if any is set and none answered. */
  node_fault: string | null;
  not_verifiable: string[];
  evidence: Citation[];
  disclaimer: string;
  reproduce: string;
  generated_at: string;
  /** The address that the user named as their own. */
  self_address: Address | null;
  /** The names of the bidders that have one. They serve display only. */
  solver_names: Record<string, string>;
};

type AuctionSubject = {
  network: Network;
  chain_id: number;
  env: Env;
  auction_id: string | null;
  start_block: number | null;
  deadline_block: number | null;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** How the record compares with the rules. */
type Verdict = "AGREES" | "INCOMPLETE" | "DISAGREES";

type BidCounts = {
  bids: number;
  winners: number;
  filtered: number;
  scores_reproduced: number;
  late: number;
  never_landed: number;
};

/** The replay of the fairness filter, the winners and the reference scores. */
type Selection = {
  verdict: Verdict;
  /** The rule that the record fits; null if it fits none. */
  rule: string | null;
  detail: string;
  discrepancies: string[];
};

type Bid = {
  rank: number | null;
  solver: Address | null;
  outcome: Outcome;
  reason: string;
  reported_score: Amount | null;
  recomputed_score: Amount | null;
  score_lower_bound: Amount | null;
  score_check: ScoreCheck;
  score_detail: string;
  /** The fees and the arithmetic that reproduce the score, in words. */
  score_rule: string | null;
  policy_source: PolicySource;
  /** For a winner. */
  landing: LandingReport | null;
  orders: BidOrder[];
};

/** hexadecimal string */
type Address = `0x${string}`;

/** As recorded. */
type Outcome = "won" | "lost" | "filtered";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

type ScoreCheck = "reproduced" | "differs" | "not_computable" | "unconfirmed";

/** Where an order's fee policies come from, from the most to the least reliable. */
type PolicySource = "published" | "derived" | "none";

type LandingReport = {
  /** `never` for any win that was not settled as bid. */
  status: LandingStatus;
  fate: FateKind;
  tx_hash: FixedBytes | null;
  block: number | null;
  /** Who sent the transaction, if it was not the winner. */
  settled_by: Address | null;
  reverted: FailedAttemptReport[];
  detail: string;
};

type LandingStatus = "on_time" | "late" | "never" | "unknown";

/** A win's fate in one word. */
type FateKind = "on_time" | "late" | "unknown" | "reverted" | "settled_otherwise" | "never_sent" | "unsettled";

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** A settlement that reverted. */
type FailedAttemptReport = {
  tx_hash: FixedBytes;
  block: number | null;
  reason: string | null;
};

/** The surplus and the fees are in atoms of the surplus token, and the score is in wei. */
type BidOrder = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}` | null;
  kind: Kind | null;
  sell_token: Token | null;
  buy_token: Token | null;
  sell_amount: Amount | null;
  buy_amount: Amount | null;
  /** False for liquidity that the solver brought. */
  scores: boolean | null;
  surplus: Amount | null;
  /** The protocol's and the partners' together. */
  fees: Amount | null;
  protocol_fee: Amount | null;
  partner_fee: Amount | null;
  score: Amount | null;
  policy_source: PolicySource | null;
  not_computable: string | null;
};

type Kind = "sell" | "buy";

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** One winning solver's reward, in wei. A negative one is a penalty. */
type Reward = {
  solver: Address;
  /** Always true: CoW may correct a price or exclude the auction afterwards. */
  estimate: true;
  reward: Amount | null;
  uncapped_reward: Amount | null;
  winning_total: Amount | null;
  reference_score: Amount | null;
  missed_score: Amount | null;
  protocol_fees: Amount | null;
  /** For a penalty: the most that it could be, and where that figure comes from. */
  penalty_cap: Amount | null;
  penalty_cap_source: CapSource | null;
  detail: string;
};

/** Where a `PenaltyCap` comes from. */
type CapSource = "flat" | "published" | "recomputed";

/** One response that a report rests on. */
type Citation = {
  kind: string;
  ref: string;
  sha256: string;
  bytes: number;
  fetched_at: string;
};
