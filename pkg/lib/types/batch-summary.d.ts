// Generated from the Rust types: see docs/formats.md.
export type { BatchSummary };

/** Every row of a batch with its result, and the totals. It serializes as `summary.json`. */
type BatchSummary = {
  batch_version: number;
  tool_version: string;
  complete: boolean;
  certified: number;
  errors: number;
  verdicts: Verdicts;
  /** By `<check id>:<verdict>`. */
  flagged: Record<string, number>;
  /** The rows that have a warning, by its kind. */
  warnings: Record<string, number>;
  trades: number;
  /** Trades that some total in wei lacks, since a fee or a price is unknown. */
  incomplete_trades: number;
  estimated_trades: number;
  totals: Record<string, Totals>;
  rows: Listed[];
};

type Verdicts = {
  PASS: number;
  UNCERTAIN: number;
  VIOLATION: number;
};

/** The sums over one chain's trades. A sum is null if it covers no trade. */
type Totals = {
  trades: number;
  /** In wei, each trade at its own auction's prices. */
  native: Split;
  /** How many trades each sum in `native` covers. */
  covered: Split2;
  by_token: TokenTotals[];
  /** The trades whose auction gave their token a price that cannot be trusted. */
  outliers: Priced[];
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

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** One value for each place that the value of trades went to. */
type Split2 = {
  surplus: number;
  protocol_fee: number;
  partner_fee: number;
  network_fee: number;
  /** All three fees together, which can be known when the split is not. */
  total_fee: number;
  /** What was withheld from the winning bid. It is no fee. */
  shortfall: number;
};

/** The sums over the trades whose surplus is in one token. */
type TokenTotals = {
  token: Token;
  trades: number;
  atoms: Split;
  /** How many trades each sum in `atoms` covers. */
  covered: Split2;
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** A trade whose auction gave its token a price. */
type Priced = {
  tx_hash: FixedBytes;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}`;
  token: Address;
  /** The trade itself contradicts the price, so the sums in wei leave it out. */
  left_out: boolean;
};

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** A row that is done with. */
type Listed = {
  lines: number[];
  /** Its certificate, within the folder. */
  file: string | null;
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
  /** For an order, its other settlements, newest first. */
  earlier_fills?: Done[];
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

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

/** A row that is done with. */
type Done = {
  /** Its certificate, within the folder. */
  file: string | null;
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
  /** For an order, its other settlements, newest first. */
  earlier_fills?: Done[];
};
