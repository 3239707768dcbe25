// Generated from the Rust types: see docs/formats.md.
export type { PenaltyCapVectors };

/** A file of test vectors for other implementations of the penalty cap. */
type PenaltyCapVectors = {
  schema: string;
  tool_version: string;
  /** A list, or its item alone if it has just one. */
  reference_commit: string | string[];
  generated_at: string;
  count: number;
  regimes: Record<string, number>;
  inferred: number;
  reference_prices: Record<string, number>;
  /** Each is kept as its report had it, so one from another tool may have other keys. */
  vectors: Vector[];
};

/** The part of a vector that its cap follows from. */
type Vector = {
  id: string;
  network: Network;
  env: Env;
  auction_id: unknown;
  order_uid: string | null;
  order: CaseOrder;
  prices: Record<string, Amount>;
  config: CaseConfig;
  expected_cap: Amount;
  usd_reference_price: Amount | null;
  min_usd_reference_price: Amount | null;
  regime: Regime;
  inferred: boolean;
  usd_reference_price_source: string;
  usd_reference_token_in_body: boolean | null;
  reference_commit: string;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

type CaseOrder = {
  kind: Kind;
  sell_token: Address;
  buy_token: Address;
  sell_amount: Amount | null;
  buy_amount: Amount | null;
};

type Kind = "sell" | "buy";

/** hexadecimal string */
type Address = `0x${string}`;

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

type CaseConfig = {
  default_factor_ppm: number;
  overrides: CaseOverride[];
  /** A double, without a fraction if it has none: `4`, `0.1`. */
  absolute_cap_usd: number;
  usd_reference_token: Address;
  usd_reference_decimals: number;
  wrapped_native: Address;
};

type CaseOverride = {
  tokens: Address[];
  factor_ppm: number;
};

/** Which rule set a cap. */
type Regime = "volume_factor" | "absolute_bound" | "no_price_fallback" | "correlated_override";
