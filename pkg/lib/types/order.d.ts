// Generated from the Rust types: see docs/formats.md.
export type { OrderReport };

/** An order or a TWAP, with all its fills. It serializes as the JSON of `cowitness order`. */
type OrderReport = {
  schema_version: string;
  /** What happened, in a sentence or two for the trader. */
  summary: string;
  status: Status;
  /** The order, or the TWAP's part that was asked about, or else its first. */
  uid: `0x${string}`;
  network: Network;
  chain_id: number;
  env: Env;
  /** The gravest verdict on the settlements that filled it. A fill without a certificate counts as UNCERTAIN. Null if there are no fills. */
  verdict: Verdict | null;
  /** In atoms of the sell token, fees included. */
  sold: Amount | null;
  /** In atoms of the buy token, after fees. */
  received: Amount | null;
  /** From 0 to 1. */
  filled_fraction: number | null;
  /** Buy tokens for one sell token, after fees. */
  average_price: string | null;
  /** Why some of it has not filled, as far as public data shows. Null if nothing is overdue. */
  unfilled_reason: string | null;
  /** The same, one cause at a time. */
  unfilled_causes: Reason[];
  terms: Terms;
  totals: Totals;
  /** The fills against public pools, if they were compared. */
  best_price?: PriceTotals | null;
  /** Oldest first. */
  fills: Fill[];
  twap: TwapTerms | null;
  /** A TWAP's parts, in order. If its start is unknown, only those from the first that was posted to the last. */
  parts?: Part[];
  /** What is missing from the figures, or contradicts them. */
  warnings: string[];
  /** What was looked into because of the unfilled rest, and was no cause. */
  looked_at: string[];
  not_looked_at: string[];
  reproduce: string;
  tool_version: string;
  disclaimer: string;
};

/** The state of an order, in the words of CoW's API. All but `fulfilled` may be partly filled. */
type Status = "fulfilled" | "open" | "presignaturePending" | "cancelled" | "expired" | "unknown";

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** The outcome of a check, from the mildest to the gravest. */
type Verdict = "PASS" | "INFO" | "UNCERTAIN" | "VIOLATION";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** One cause, in a sentence for the trader. */
type Reason = {
  cause: Cause;
  sentence: string;
};

/** Why an order did not fill. */
type Cause = "cancelled" | "refunded" | "not_placed" | "never_signed" | "no_balance" | "no_approval" | "settlement_failed" | "limit_off_market" | "bids_lost" | "no_bid" | "left_out" | "unknown";

/** What the owner signed. For a TWAP, the amounts are those of all its parts together. */
type Terms = {
  kind: Kind;
  sell_token: Token;
  buy_token: Token;
  sell_amount: Amount;
  buy_amount: Amount;
  /** The fewest buy tokens for one sell token. */
  limit_price: string | null;
  partially_fillable: boolean;
  owner: Address;
  /** The owner, or for EthFlow the user whom the API names. */
  trader: Address | null;
  receiver: Address;
  eth_flow: boolean;
  /** When it was placed, as the API reports, or when a TWAP began. */
  created: string | null;
  expires: string | null;
  /** The app through which the order says that it was placed. */
  app_code: string | null;
};

type Kind = "sell" | "buy";

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** All fills together. */
type Totals = {
  /** The token of every cost: the buy token of a sell order, the sell token of a buy order. */
  token: Token;
  /** Null unless every fill has a value. */
  value_usd: Dollars | null;
  total_fee: Cost | null;
  protocol_fee: Cost | null;
  partner_fee: Cost | null;
  network_fee: Cost | null;
  /** How much worse than promised. It is no fee. */
  shortfall: Cost | null;
  /** How much better than quoted, after all fees. It is negative if worse. */
  against_quote: Cost | null;
  /** The same with the protocol's and partners' fees added back, which a quote leaves out. */
  against_quote_before_fees: Cost | null;
  /** Some protocol and partner fees follow from the fee schedule, and no record confirms them. */
  fees_estimated: boolean;
};

/** US dollars in decimal, with up to six places. */
type Dollars = string;

/** An amount of the order's surplus token, summed over the fills for which it is known. */
type Cost = {
  atoms: Amount;
  usd: Dollars | null;
  /** In basis points of `of`. */
  bps: number | null;
  /** Those fills before fees, or what was quoted for them. */
  of: Amount | null;
  /** How many fills it covers. */
  fills: number;
};

/** How many trades had each outcome against the baseline pools, and what that comes to. */
type PriceTotals = {
  meets: number;
  below: number;
  uncertain: number;
  not_checked: number;
  /** The gaps of the trades that are below the baseline and can still be claimed. */
  claimable: GapSum;
  /** The gaps of those whose three months have passed. */
  expired: GapSum;
  /** How much better than the baseline the trades that meet it did, net of those a little worse. */
  gained: GapSum;
  /** The open claims that lapse first, at most 100. */
  claims: OpenClaim[];
  /** Why the first trade that was not checked was not. */
  not_checked_because: string | null;
};

/** A sum over some trades, in each token and in dollars. */
type GapSum = {
  trades: number;
  tokens: TokenGap[];
  /** Null if no trade has a value in dollars, or if the sum has overflowed. */
  usd: Dollars | null;
  /** How many trades `usd` covers. */
  usd_trades: number;
};

/** The part of a sum that is in one token. */
type TokenGap = {
  network: Network;
  token: Token;
  /** Null if it has overflowed. */
  atoms: Amount | null;
};

/** A trade that is below the baseline, and can still be claimed. */
type OpenClaim = {
  tx_hash: FixedBytes;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}`;
  network: Network;
  token: Token;
  /** Null if it has overflowed. */
  atoms: Amount | null;
  usd: Dollars | null;
  claim_by: string | null;
};

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** One trade. Fees and shortfalls are in atoms of the totals' `token`. */
type Fill = {
  tx_hash: FixedBytes;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}`;
  block_number: number | null;
  time: string | null;
  sold: Amount;
  received: Amount;
  /** The verdict on its whole settlement. Null if that was not certified, and the amounts then rest on the API's word. */
  verdict: Verdict | null;
  /** The verdict in a sentence, or why there is none. */
  summary: string;
  /** What the settlement did for this order. */
  outcome: Outcome;
  solver: Address | null;
  solver_name: string | null;
  value_usd: Dollars | null;
  usd_source: DollarSource | null;
  /** Null if its settlement was not certified. */
  costs: Costs | null;
  /** How its price stands against public pools, if that was asked for. */
  best_price?: PriceCheck | null;
  warnings: string[];
};

/** How an order fared in one settlement, against what the auction's winner had promised it. */
type Outcome = "as_promised" | "short" | "smaller_fill" | "hook_left_out" | "not_traded" | "unknown";

/** Where a figure in dollars comes from. */
type DollarSource = "auction_price" | "stablecoin_side" | "pool";

/** What one fill cost, or several together. */
type Costs = {
  total_fee: Cost | null;
  protocol_fee: Cost | null;
  partner_fee: Cost | null;
  network_fee: Cost | null;
  /** How much worse than promised. It is no fee. */
  shortfall: Cost | null;
  /** How much better than quoted, after all fees. It is negative if worse. */
  against_quote: Cost | null;
  /** The same with the protocol's and partners' fees added back, which a quote leaves out. */
  against_quote_before_fees: Cost | null;
  /** Some protocol and partner fees follow from the fee schedule, and no record confirms them. */
  fees_estimated: boolean;
};

/** One trade beside the baseline pools. Amounts in atoms are of the order's surplus token, and all figures are null if no route was quoted. */
type PriceCheck = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  outcome: PriceOutcome;
  /** Why it is uncertain or not checked. */
  reason: string | null;
  /** How much better the baseline was, after gas and fees. It is negative if the trade was better. */
  gap_atoms: Amount | null;
  gap_wei: Amount | null;
  gap_usd: Dollars | null;
  /** The gap as a share of the baseline. */
  gap_bps: number | null;
  /** The largest gap that is let pass. */
  threshold_atoms: Amount | null;
  /** What the route gives for a sale, or asks for a purchase, before gas. */
  baseline_atoms: Amount | null;
  /** The allowance for the route's gas. */
  gas_atoms: Amount | null;
  /** The protocol and partner fees that were added back, or null if they are not certain. */
  fees_atoms: Amount | null;
  /** The block with the smallest gap. */
  block: number | null;
  /** The swaps at that block, for the sum of the transaction's trades in this direction. */
  route: RouteHop[];
  /** For a trade below the baseline, the last day on which it can be claimed, in UTC. */
  claim_by: string | null;
  /** Whether the chain's clock had passed that day. */
  claim_expired: boolean;
  /** All this in plain words. */
  sentence: string;
};

/** How a trade's price stands against the baseline pools, from the mildest to the gravest. */
type PriceOutcome = "meets" | "not_checked" | "uncertain" | "below";

/** One swap of a baseline route. */
type RouteHop = {
  pool: Address;
  protocol: PoolProtocol;
  /** Its id in Balancer's vault. */
  pool_id: FixedBytes | null;
  /** Its fee in millionths, except for a Balancer pool. */
  fee_ppm: number | null;
  sell_token: Address;
  buy_token: Address;
  sell_atoms: Amount;
  buy_atoms: Amount;
};

/** An exchange, by the name that its users know. */
type PoolProtocol = "uniswap_v2" | "uniswap_v3" | "sushi" | "pancake" | "swapr" | "honeyswap" | "baoswap" | "balancer_v2";

/** How a TWAP is split, and how many parts are in each state. */
type TwapTerms = {
  /** Its id in the ComposableCoW contract. */
  id: FixedBytes;
  parts: number;
  part_sell_amount: Amount;
  interval_seconds: number;
  filled: number;
  missed: number;
  open: number;
  to_come: number;
  cancelled: number;
  unknown: number;
};

/** One part of a TWAP. */
type Part = {
  /** From 1. Null if the TWAP's start is unknown. */
  number: number | null;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  status: PartStatus;
  opens: string;
  expires: string;
  /** Whether the orderbook has it. A watch-tower posts each part as it opens. */
  posted: boolean | null;
  sold: Amount | null;
  received: Amount | null;
  tx_hash: FixedBytes | null;
};

/** The state of one part of a TWAP. */
type PartStatus = "filled" | "open" | "to_come" | "cancelled" | "missed" | "unknown";
