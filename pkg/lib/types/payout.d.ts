// Generated from the Rust types: see docs/formats.md.
export type { Payout };

/** What one team is owed for a period. It serializes as the statement's JSON, which `Statement::read` reads back. */
type Payout = {
  kind: "payout";
  payout_version: number;
  tool_version: string;
  /** False if there are `gaps`. The totals then cover only the rest. */
  complete: boolean;
  /** The number of winning bids. */
  wins: number;
  /** Net of penalties. */
  performance_wei: Amount | null;
  /** A positive amount. */
  penalties_wei: Amount | null;
  consistency_wei: Amount | null;
  /** The same if only orders in market count, as a revision of the rule has it. */
  consistency_in_market_wei: Amount | null;
  network_fees_wei: Amount | null;
  /** Positive for a gain. */
  slippage_wei: Amount | null;
  gas_wei: Amount | null;
  /** Null unless its rate was given. */
  service_fee_wei: Amount | null;
  /** Performance, consistency, network fees and slippage, less gas. It counts the service fee and the quote reward only if they were given. */
  profit_wei: Amount | null;
  due_native_wei: Amount | null;
  /** In atoms of COW, without `quote_cow`. */
  due_cow: Amount | null;
  /** What is owed to CoW instead. */
  overdraft_wei: Amount | null;
  /** The quote reward after the service fee, in atoms of COW. It is a transfer of its own. */
  quote_cow: Amount | null;
  /** For a payment: how much more was paid than is due. */
  paid_less_due: PayoutDifference | null;
  /** Each total, with how sure it is and what it covers. */
  lines: PayoutLine[];
  /** CoW accounts for each address alone, and the team's figures are their sums. */
  addresses: Record<string, PayoutAccount>;
  missed: Missed[];
  /** The worst first. It leaves out the transactions whose slippage is unknown. */
  slippage_by_token: SlippageTotal[];
  network: Network;
  env: Env;
  solvers: Address[];
  period: PayoutPeriod;
  terms: Terms;
  /** What could not be had. Any entry makes the statement partial. */
  gaps: PayoutGap[];
  payment: Payment | null;
  gas_search: GasSearch;
  field: PayoutField;
  /** The tokens of `slippage_by_token`, as far as they tell their symbol and decimals. */
  tokens: Token[];
  /** One for each auction and address of the team that won in it. */
  auctions: RewardRow[];
  transactions: TransactionRow[];
};

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** An amount in each of the two currencies of a payment. */
type PayoutDifference = {
  native_wei: Amount | null;
  cow: Amount | null;
};

/** One total of a statement. */
type PayoutLine = {
  /** `performance`, `penalties`, `consistency`, `network_fees`, `slippage`, `gas`, `service_fee`, `quote_rewards` or `profit`. */
  name: string;
  wei: Amount | null;
  basis: PayoutBasis;
  /** What it covers and leaves out. */
  note: string;
};

/** What a figure rests on. */
type PayoutBasis = "estimated" | "exact" | "not_public";

/** The totals of one address, or of the team. */
type PayoutAccount = {
  /** The number of winning bids. */
  wins: number;
  /** Net of penalties. */
  performance_wei: Amount | null;
  /** A positive amount. */
  penalties_wei: Amount | null;
  consistency_wei: Amount | null;
  /** The same if only orders in market count, as a revision of the rule has it. */
  consistency_in_market_wei: Amount | null;
  network_fees_wei: Amount | null;
  /** Positive for a gain. */
  slippage_wei: Amount | null;
  gas_wei: Amount | null;
  /** Null unless its rate was given. */
  service_fee_wei: Amount | null;
  /** Performance, consistency, network fees and slippage, less gas. It counts the service fee and the quote reward only if they were given. */
  profit_wei: Amount | null;
  due_native_wei: Amount | null;
  /** In atoms of COW, without `quote_cow`. */
  due_cow: Amount | null;
  /** What is owed to CoW instead. */
  overdraft_wei: Amount | null;
};

/** An auction in which an address missed a win. */
type Missed = {
  auction_id: number;
  solver: Address;
  why: FateKind;
  /** A positive amount. */
  penalty_wei: Amount | null;
  tx_hash: FixedBytes | null;
  detail: string | null;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** A win's fate in one word. */
type FateKind = "on_time" | "late" | "unknown" | "reverted" | "settled_otherwise" | "never_sent" | "unsettled";

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** The slippage in one token. */
type SlippageTotal = {
  token: Address;
  atoms: Amount;
  wei: Amount;
  transactions: number;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** The blocks of a statement. An auction counts by its deadline, and a transaction by its block. */
type PayoutPeriod = {
  blocks: Blocks;
  /** The times of the first and the last block, in seconds since 1970. */
  times: number[];
  /** For a shard: the blocks of all the shards together. */
  shard_of: Blocks | null;
  /** The start of the accounting week, if a week was asked for. */
  week: number | null;
};

/** A range of blocks with both ends included. In JSON it is `[first, last]`. */
type Blocks = [number, number];

/** The inputs of a payout that no public source gives. */
type Terms = {
  /** COW for one native coin. */
  cow_rate: DecimalNumber | null;
  /** The share of positive rewards that the team's bonding pool keeps. */
  service_fee: Share | null;
  /** The reward for quotes, in COW, before the service fee. */
  quote_reward: DecimalNumber | null;
  /** The number of rewarded quotes, under the rule that held until October 2026. */
  quotes: number | null;
};

/** A decimal number with up to 18 places, such as `12500` or `0.05`. JSON holds it as that text. */
type DecimalNumber = string;

/** A share below 1, parsed from `15%` or `0.15`. JSON holds the second form. */
type Share = string;

/** Something that the statement should cover and does not. */
type PayoutGap = {
  /** The auction, if it is about one. */
  auction_id: number | null;
  detail: string;
};

/** What the recipients got. An amount is null if no transaction that was given can show it. */
type Payment = {
  transactions: FixedBytes[];
  recipients: Address[];
  /** The native coin, wrapped or not. */
  paid_native_wei: Amount | null;
  /** In atoms of COW. */
  paid_cow: Amount | null;
  notes: string[];
};

/** How sure it is that every transaction of the team was found. */
type GasSearch = {
  /** Nonces of the team's addresses that were used, by transactions that were not found. */
  unfound: number;
  /** The node told each address's nonce at both ends of the period. */
  has_ends: boolean;
};

/** The terms of the consistency reward, for every solver. */
type PayoutField = {
  /** The auctions whose record was read. */
  auctions: number;
  /** Σ (upper cap − reward) over all winners. */
  budget_wei: Amount;
  /** Rewards that the budget lacks, and executed orders that the shares lack. */
  unknown_rewards: number;
  unshared_orders: number;
  solvers: Record<string, PayoutStanding>;
};

/** One solver's terms of the consistency metric. */
type PayoutStanding = {
  shares: OrderShares;
  won: OrderCount;
  in_time: OrderCount;
};

/** A solver's shares of executed orders, where 10^30 is one whole order. */
type OrderShares = {
  all: Amount;
  in_market: Amount;
  /** The number of executed orders that it bid on. */
  orders: number;
};

type OrderCount = {
  all: number;
  in_market: number;
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** What one solver won in one auction, and what that earned or cost. */
type RewardRow = {
  auction_id: number;
  solver: Address;
  deadline_block: number;
  /** That of the deadline block, in seconds since 1970. */
  time: number | null;
  wins: PayoutWin[];
  reference_score_wei: Amount | null;
  uncapped_wei: Amount | null;
  /** The most that the reward could be. What it falls short of this feeds the consistency budget. */
  upper_cap_wei: Amount | null;
  /** For a penalty: the most that it could be, and where that figure comes from. */
  penalty_cap_wei: Amount | null;
  penalty_cap_source: CapSource | null;
  /** A negative one is a penalty. */
  reward_wei: Amount | null;
  /** Why the reward is unknown. */
  doubt: string | null;
  /** No source could lift the doubt. */
  is_not_public: boolean;
};

/** One winning bid. */
type PayoutWin = {
  fate: FateKind;
  /** Its settlement, or else its last attempt. */
  tx_hash: FixedBytes | null;
  score_wei: Amount | null;
  /** How many traders' orders it holds, and how many of them were in market. */
  orders: number;
  in_market_orders: number;
  /** The uids of its orders, if it was missed. */
  missed_orders?: `0x${string}`[];
  /** The fate in words, unless it is `on_time`. */
  detail: string | null;
};

/** Where a `PenaltyCap` comes from. */
type CapSource = "flat" | "published" | "recomputed";

/** One transaction of the team. */
type TransactionRow = {
  tx_hash: FixedBytes;
  kind: TransactionKind;
  solver: Address;
  auction_id: number | null;
  block: number | null;
  sender: Address | null;
  nonce: number | null;
  gas_wei: Amount | null;
  protocol_fees_wei: Amount | null;
  partner_fees_wei: Amount | null;
  network_fees_wei: Amount | null;
  /** Positive for a gain. */
  slippage_wei: Amount | null;
  /** Each token of which something was left over or missing. */
  slippage: TokenSlippage[];
  /** Why a figure is unknown. */
  doubt: string | null;
};

/** What a solver's transaction was. */
type TransactionKind = "settlement" | "reverted" | "other" | "unread";

/** What the settlement contract gained of one token, beyond the fees. */
type TokenSlippage = {
  token: Address;
  atoms: Amount;
  /** At the auction's price; null if it has none. */
  wei: Amount | null;
};
