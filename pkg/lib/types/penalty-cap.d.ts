import type { Amount, Env, Hex, Network, ReportBase } from "./common.js";

/** A difference is a finding about the auctioneer's configuration, never a solver's violation. */
export type CapVerdict = "MATCH" | "NO_PUBLISHED_CAP" | "NOT_COMPUTABLE" | "DIFFERENCE";

export type CapRegime =
  "volume_factor" | "absolute_bound" | "no_price_fallback" | "correlated_override";

export type CapFlag =
  "implausible_correlation" | "inconsistent_pair" | "implausible_bound" | "retained_contradiction";

/** Each amount comes twice: as a number, which JavaScript rounds, and exactly, under `<key>_str`. */
export type Amounts<Key extends string> = Record<Key, number | null> &
  Record<`${Key}_str`, Amount | null>;

/** What you know of the auctioneer's configuration, with the keys of the command's TOML file. */
export interface PenaltyCapSettings {
  default_bps?: number;
  correlated_bps?: number;
  absolute_cap_usd?: number;
  usd_reference?: { token: string; decimals: number };
  overrides?: { name: string; bps: number; tokens: string[] }[];
}

export interface PenaltyCapReport extends ReportBase {
  kind: "penalty_cap_replay";
  subject: {
    network: Network;
    chain_id: number;
    env: Env;
    auction_id: string | number | null;
    source: string | null;
  };
  config: CapConfig;
  overall: CapVerdict;
  summary: {
    orders: number;
    distinct_orders: number;
    verdicts: Partial<Record<CapVerdict, number>>;
    regimes: Partial<Record<CapRegime, number>>;
    flags: Partial<Record<CapFlag, number>>;
    inferred_matches: number;
    matches_with_unknown_bound: number;
    reference_price_in_body: boolean;
    reference_price_retained: boolean;
    prices: number;
    /** For each factor in ppm, how many differences it would explain. */
    implied_ppm: Record<string, number>;
  };
  warnings: string[];
  orders: CapOrder[];
  generated_at: string;
}

/** What the replay assumed. */
export interface CapConfig {
  network: Network;
  cip: string;
  default_bps: number;
  default_ppm: number;
  default_factor_verified: boolean;
  reference_commit: string;
  correlated_bps: number;
  correlated_ppm: number;
  overrides: { name: string; bps: number; tokens: Hex[] }[];
  absolute_cap_usd: number;
  usd_reference: Amounts<"price" | "retained_price"> & {
    token: Hex;
    decimals: number;
    token_in_body: boolean;
    price_in_body: boolean;
    retained_from_auction: number | null;
    retained_scanned: number;
    retained_skipped: { auction_id: number; reason: string }[];
  };
  usd_reference_assumed: boolean;
  wrapped_native: Hex;
}

/** The figures are absent for an order that cannot be read. */
export interface CapOrder extends Amounts<"published_cap">, Partial<CapFigures> {
  uid: string | null;
  kind: string | null;
  sell_token: string | null;
  buy_token: string | null;
  partially_fillable: boolean;
  verdict: CapVerdict;
  detail: string;
  flags: CapFlag[];
}

export interface CapFigures
  extends Amounts<"volume_amount" | "volume_price" | "volume_native" | "volume_cap">,
    Amounts<"absolute_bound" | "min_usd_reference_price" | "expected_cap"> {
  amount_field: "fullSellAmount" | "fullBuyAmount";
  volume_token: Hex;
  factor_ppm: number;
  factor_source: string;
  absolute_bound_inputs: Amounts<"price"> &
    Partial<Amounts<"retained_price" | "bound_from_retained">> & {
      token: Hex;
      decimals: number;
      usd: number;
      inferred?: boolean;
      token_in_body?: boolean;
      price_in_body?: boolean;
      retained_scanned?: number;
      retained_from_auction?: number;
      retained_consistent?: boolean;
    };
  expected_regime: CapRegime;
  inferred: boolean;
  /** Every value that was tried. */
  candidates: Record<string, number | null>;
  candidates_str: Record<string, Amount | null>;
  implied_ppm: number | null;
  regime: CapRegime;
  matched_by: Amounts<"value"> & { regime: CapRegime; factor_ppm: number | null };
  bound_token_inferred: Hex | Hex[];
  /** The order as a self-contained test case. */
  vector: Record<string, unknown> | null;
}
