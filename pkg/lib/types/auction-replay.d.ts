// Generated from the Rust types: see docs/formats.md.
export type { AuctionReplay };

/** An auction's audit, with what an engine would have done in it. It serializes as the audit does, with one more key, `engine`. */
type AuctionReplay = {
  schema_version?: string;
  kind?: "auction_audit";
  tool_version?: string;
  subject?: AuctionSubject;
  overall?: Verdict;
  summary?: BidCounts;
  selection?: Selection;
  /** From first place to last. */
  bids?: Bid[];
  rewards?: Reward[];
  /** What the nodes did instead of answering, if any is set and none answered. */
  node_fault?: string | null;
  not_verifiable?: string[];
  evidence?: Citation[];
  disclaimer?: string;
  reproduce?: string;
  generated_at?: string;
  /** The address that the user named as their own. */
  self_address?: Address | null;
  /** The names of the bidders that have one. They serve display only. */
  solver_names?: Record<string, string>;
  engine: Entrant;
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

/** An engine's answer to one auction, under the protocol's rules. */
type Entrant = {
  format: number;
  network: Network;
  auction_id: number;
  /** `null` for an answer from a file. */
  latency_ms: number | null;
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
  lost_orders: LostOrder[];
  /** The bids that it met, without those of `--self-address`. */
  rivals: RealBid[];
  usd_per_native: Dollars | null;
  /** How many pools `--liquidity baseline` put into a body that had none. */
  pools_added: number | null;
  /** What may have kept it from bidding. */
  likely_causes: string[];
};

/** How an answer, a solution or an order fared. */
type Fate = "won" | "lost" | "no_bid" | "filtered" | "proposed" | "not_proposed" | "unproven" | "dropped" | "rejected" | "already_won";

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
type GasSource = "simulated" | "declared";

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
  fee_policies?: "exempt" | "body" | "published" | "confirmed" | "derived" | "unknown";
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
  proof?: "simulated" | "consistent_as_declared" | "unproven" | "unchecked";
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
type FeeSource = "exempt" | "body" | "published" | "confirmed" | "derived" | "unknown";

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

/** An entry of a transaction's access list (EIP-2930), as nodes write it. */
type Access = {
  address: Address;
  storageKeys: FixedBytes[];
};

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

/** Why an order was lost. */
type Cause = "own_fee" | "route" | "smaller_fill" | "tie" | "other_orders" | "filtered" | "not_proposed" | "unproven" | "rejected" | "deadline" | "no_bid";

/** A pool that a winner swapped through. */
type UsedPool = {
  /** Its address, or the id of a Uniswap V4 pool. */
  pool: `0x${string}`;
  /** Whose event it logged. A fork of that protocol has the same name. */
  protocol: string;
  /** Whether the auction's body offered it to the engine. */
  in_body?: boolean;
};

/** A bid of the record. */
type RealBid = {
  solver: Address;
  score_wei: Amount;
  /** How it really fared: `won`, `lost` or `filtered`. */
  outcome: Fate;
  /** What it offered for those of its orders that some bid won. */
  offers?: RealOffer[];
};

/** A real bid's part in one order. */
type RealOffer = {
  /** The order's position in `official.orders`. */
  order: number;
  score_wei: Amount;
  /** How much better the winner's price was. */
  gap_bps?: number | null;
};

/** US dollars in decimal, with up to six places. */
type Dollars = string;
