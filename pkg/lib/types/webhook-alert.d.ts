// Generated from the Rust types: see docs/formats.md.
export type { WebhookAlert };

/** An event with its headline, which Slack shows from `text` and Discord from `content`. */
type WebhookAlert = {
  text: string;
  content: string;
  kind: EventKind;
  audit_version: number;
  /** In a watch it counts from 1, and so tells a repeated delivery from a new event. */
  sequence?: number | null;
  alert: boolean;
  /** For an event about a solver's win. */
  win?: WinNews | null;
  network: Network | null;
  tx_hash: FixedBytes | null;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}` | null;
  block_number: number | null;
  block_time: string | null;
  auction_id: number | null;
  solver: Address | null;
  /** `null` without a certificate. */
  verdict: Verdict | null;
  /** Why the certificate is missing or incomplete. */
  error: string | null;
  summary: string | null;
  flagged: Flag[];
  /** Those on the whole settlement and on the trades that the row counts. */
  warnings: RowWarning[];
  late_by_blocks: number | null;
  trades: TradeRow[];
};

/** What happened to a settlement, or to a solver. */
type EventKind = "settlement" | "dropped" | "moved" | "missed" | "slippage" | "silent";

/** The figures of an event about a solver's win. Its sentence is the row's `summary`. */
type WinNews = {
  why: FateKind | null;
  penalty_wei: Amount | null;
  slippage_wei: Amount | null;
  silent_seconds: number | null;
};

/** A win's fate in one word. */
type FateKind = "on_time" | "late" | "unknown" | "reverted" | "settled_otherwise" | "never_sent" | "unsettled";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** hexadecimal string */
type Address = `0x${string}`;

/** The outcome of a check, from the mildest to the gravest. */
type Verdict = "PASS" | "INFO" | "UNCERTAIN" | "VIOLATION";

/** A check that is a violation or uncertain. */
type Flag = {
  check: string;
  verdict: Verdict;
  detail: string;
};

/** What a trader should know although it changes no verdict. */
type RowWarning = {
  /** Such as `poor_price`. It is text, so that a row with a kind from a later release still opens. */
  kind: string;
  /** `null` if it concerns the whole settlement. */
  order_uid: `0x${string}` | null;
  sentence: string;
};

/** One trade that a row counts. */
type TradeRow = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  trader: Address | null;
  /** Who was paid. */
  receiver: Address | null;
  sell_token: Token;
  buy_token: Token;
  executed_sell: Amount;
  executed_buy: Amount;
  /** What the trader gave up, where that is not `sell_token`: through EthFlow, the chain's coin. */
  sold_token: Token | null;
  /** What arrived, where the token's own logs show less than `executed_buy`. */
  arrived: Amount | null;
  /** The address of the token that `atoms` are in. */
  surplus_token: Address | null;
  atoms: Split;
  /** In wei, at the auction's prices. */
  native: Split;
  fees_estimated: boolean;
  /** The auction's price of the surplus token, in wei per 10^18 atoms. */
  native_price: Amount | null;
  /** The trade itself contradicts the auction's prices, so `native` is unknown. */
  price_refuted: boolean;
  worth: TradeWorth;
  /** How its price stands against public pools, if that was asked for. */
  best_price?: PriceCheck | null;
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** One value for each place that the value of trades went to. */
type Split = {
  surplus: Amount | null;
  protocol_fee: Amount | null;
  partner_fee: Amount | null;
  network_fee: Amount | null;
  /** All three fees together, which can be known when the split is not. */
  total_fee: Amount | null;
  /** What was withheld from the winning bid. It is no fee. */
  shortfall: Amount | null;
};

/** What a trade was worth and what it cost. A figure that is not known is null. */
type TradeWorth = {
  value_usd: Dollars | null;
  /** Where the trade's figures in dollars come from. */
  usd_source: DollarSource | null;
  /** All fees in atoms of the surplus token, unless the prices may hide one. */
  fees: Amount | null;
  fees_usd: Dollars | null;
  /** All fees in basis points of the trade. */
  fees_bps: number | null;
  protocol_fee_usd: Dollars | null;
  partner_fee_usd: Dollars | null;
  network_fee_usd: Dollars | null;
  shortfall_usd: Dollars | null;
  /** How much better than its quote the trade was after all fees. Negative is worse. */
  vs_quote_bps: number | null;
  vs_quote_usd: Dollars | null;
  /** The same with the protocol's and the partners' fees added back. */
  vs_quote_before_fees_usd: Dollars | null;
  partners: TakenPartnerFee[];
};

/** US dollars in decimal, with up to six places. */
type Dollars = string;

/** Where a figure in dollars comes from. */
type DollarSource = "auction_price" | "stablecoin_side" | "pool";

/** What one partner fee took from a trade, before CoW's cut. */
type TakenPartnerFee = {
  recipient: Address | null;
  /** In the surplus token. */
  atoms: Amount | null;
  /** In wei, at the auction's price. */
  native: Amount | null;
  usd: Dollars | null;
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
