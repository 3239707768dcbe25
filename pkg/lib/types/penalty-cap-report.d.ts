// Generated from the Rust types: see docs/formats.md.
export type { PenaltyCapReport };

/** The replay of one auction. It serializes to cow-certify's schema, in which amounts are bare numbers of up to 78 digits. Write it with `serde_json`. A reader limited to doubles takes each amount's `_str` twin. */
type PenaltyCapReport = {
  schema_version: string;
  kind: "penalty_cap_replay";
  tool_version: string;
  subject: Subject;
  config: Assumed;
  overall: Verdict;
  summary: CapCounts;
  warnings: string[];
  orders: Order[];
  not_verifiable: string[];
  evidence: Citation[];
  disclaimer: string;
  /** The command that repeats it. */
  reproduce: string;
  generated_at: string;
};

type Subject = {
  network: Network;
  chain_id: number;
  env: Env;
  /** As the body has it. */
  auction_id: string | number | null;
  /** Where the body came from. */
  source: string | null;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** The configuration that the replay assumed. */
type Assumed = {
  network: Network;
  cip: string;
  /** A double, without a fraction if it has none: `4`, `0.1`. */
  default_bps: number;
  default_ppm: number;
  default_factor_verified: boolean;
  reference_commit: string;
  /** A double, without a fraction if it has none: `4`, `0.1`. */
  correlated_bps: number;
  correlated_ppm: number;
  overrides: Override[];
  /** A double, without a fraction if it has none: `4`, `0.1`. */
  absolute_cap_usd: number;
  usd_reference: UsdReference;
  usd_reference_assumed: boolean;
  wrapped_native: Address;
};

/** A set of tokens whose pairs have a factor of their own. */
type Override = {
  name: string;
  /** A double, without a fraction if it has none: `4`, `0.1`. */
  bps: number;
  tokens: Address[];
};

/** hexadecimal string */
type Address = `0x${string}`;

/** The token that stands for the dollar, and its price. */
type UsdReference = {
  token: Address;
  decimals: number;
  price: Bare | null;
  price_str: Amount | null;
  token_in_body: boolean;
  price_in_body: boolean;
  retained_price: Bare | null;
  retained_price_str: Amount | null;
  retained_from_auction: number | null;
  retained_scanned: number;
  retained_skipped: Skipped[];
};

/** An amount as a JSON number of any length. JavaScript rounds it, so its `_str` twin is exact. */
type Bare = number;

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** An earlier body that may exist but could not be read. */
type Skipped = {
  auction_id: number;
  reason: string;
};

/** How a published cap compares with its replay, from best to worst. */
type Verdict = "MATCH" | "NO_PUBLISHED_CAP" | "NOT_COMPUTABLE" | "DIFFERENCE";

/** How many orders had each verdict, regime and flag. */
type CapCounts = {
  orders: number;
  distinct_orders: number;
  verdicts: Record<string, number>;
  regimes: {
    absolute_bound?: number;
    correlated_override?: number;
    no_price_fallback?: number;
    volume_factor?: number;
  };
  inferred_matches: number;
  matches_with_unknown_bound: number;
  reference_price_in_body: boolean;
  reference_price_retained: boolean;
  prices: number;
  flags: {
    implausible_bound?: number;
    implausible_correlation?: number;
    inconsistent_pair?: number;
    retained_contradiction?: number;
  };
  /** For each factor in ppm, how many differences it would explain. */
  implied_ppm: Record<string, number>;
};

/** One order. Its figures are absent if it cannot be read. */
type Order = {
  uid: string | null;
  kind: string | null;
  sell_token: Address | null;
  buy_token: Address | null;
  partially_fillable: boolean;
  published_cap: Bare | null;
  published_cap_str: Amount | null;
  verdict: Verdict;
  detail: string;
  flags: Flag[];
  amount_field?: AmountField;
  volume_token?: Address;
  volume_amount?: Bare;
  volume_amount_str?: Amount;
  volume_price?: Bare | null;
  volume_price_str?: Amount | null;
  volume_native?: Bare | null;
  volume_native_str?: Amount | null;
  factor_ppm?: number;
  factor_source?: string;
  volume_cap?: Bare | null;
  volume_cap_str?: Amount | null;
  absolute_bound?: Bare | null;
  absolute_bound_str?: Amount | null;
  absolute_bound_inputs?: BoundInputs;
  min_usd_reference_price?: Bare | null;
  min_usd_reference_price_str?: Amount | null;
  expected_cap?: Bare | null;
  expected_cap_str?: Amount | null;
  expected_regime?: Regime;
  inferred?: boolean;
  /** Every value that was tried. */
  candidates?: Record<string, Bare | null>;
  candidates_str?: Record<string, Amount | null>;
  /** For a difference: the factor that would explain it, if any does. */
  implied_ppm?: number | null;
  regime?: Regime;
  matched_by?: MatchedBy;
  /** A list, or its item alone if it has just one. */
  bound_token_inferred?: Address | Address[];
  /** The order as a self-contained test case. */
  vector?: Vector | null;
};

/** A reason to doubt a match. */
type Flag = "implausible_correlation" | "inconsistent_pair" | "implausible_bound" | "retained_contradiction";

/** The key of the body's order that holds its volume. */
type AmountField = "fullSellAmount" | "fullBuyAmount";

/** What the bound in dollars was converted with. */
type BoundInputs = {
  token: Address;
  decimals: number;
  price: Bare | null;
  price_str: Amount | null;
  /** A double, without a fraction if it has none: `4`, `0.1`. */
  usd: number;
  /** The token is not the configured one, but explains the cap. */
  inferred?: boolean;
  token_in_body?: boolean;
  price_in_body?: boolean;
  /** How many earlier bodies were searched for the price. */
  retained_scanned?: number;
  retained_price?: Bare;
  retained_price_str?: Amount;
  retained_from_auction?: number;
  bound_from_retained?: Bare;
  bound_from_retained_str?: Amount;
  retained_consistent?: boolean;
};

/** Which rule set a cap. */
type Regime = "volume_factor" | "absolute_bound" | "no_price_fallback" | "correlated_override";

type MatchedBy = {
  regime: Regime;
  factor_ppm: number | null;
  value: Bare | null;
  value_str: Amount | null;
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

type CaseOrder = {
  kind: Kind;
  sell_token: Address;
  buy_token: Address;
  sell_amount: Amount | null;
  buy_amount: Amount | null;
};

type Kind = "sell" | "buy";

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

/** One response that a report rests on. */
type Citation = {
  kind: string;
  ref: string;
  sha256: string;
  bytes: number;
  fetched_at: string;
};
