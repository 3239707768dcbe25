// Generated from the Rust types: see docs/formats.md.
export type { WatchPosition };

/** All that a watch must remember. In its file, a line for each later change may follow. */
type WatchPosition = {
  watch_version: number;
  network: Network;
  env: Env;
  scope: Scope;
  /** Nothing before this block is scanned again. */
  first_block: number;
  /** The last block of each recent sweep, with its hash, oldest first. A hash that has changed shows a reorganisation. */
  checkpoints: [number, FixedBytes][];
  seen: Record<string, Seen>;
  /** The number of events so far. */
  events: number;
  /** Events that the host has not been told. */
  unprinted: Event[];
  /** Alerts that the webhook has not taken. */
  unposted: Event[];
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** Whose settlements to look at. */
type Scope = "everything" | {
  owner: Address;
} | {
  solver: Address;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** What a watch remembers of one transaction. */
type Seen = {
  block: number;
  /** Found in the node's logs, and not only in the API's list. */
  is_logged: boolean;
  /** It was in a block that is no longer part of the chain. */
  is_dropped: boolean;
  /** Since when it has waited for a verdict that will last, and when to look next. */
  waiting: [number, number] | null;
  is_reported: boolean;
  /** The verdict that was last told. Once that has been taken back it is PASS. */
  verdict: Verdict | null;
  /** Whether what was last told had a warning. */
  has_warning: boolean;
};

/** The outcome of a check, from the mildest to the gravest. */
type Verdict = "PASS" | "INFO" | "UNCERTAIN" | "VIOLATION";

/** One line of an audit's or a watch's JSON Lines. */
type Event = {
  kind: EventKind;
  audit_version: number;
  /** In a watch it counts from 1, and so tells a repeated delivery from a new event. */
  sequence?: number | null;
  alert: boolean;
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

/** What happened to a settlement. */
type EventKind = "settlement" | "dropped" | "moved";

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
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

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
