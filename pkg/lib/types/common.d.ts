export type Network =
  | "mainnet"
  | "arbitrum"
  | "base"
  | "gnosis"
  | "polygon"
  | "avalanche"
  | "bnb"
  | "ink"
  | "linea"
  | "plasma"
  | "sepolia";

/** CoW Protocol's two deployments. They number auctions independently. */
export type Env = "prod" | "staging";

/** An address, a hash, an order uid or bytes, in lower case. */
export type Hex = `0x${string}`;

/** A whole number of atoms or wei, in decimal. `BigInt(amount)` is exact. */
export type Amount = string;

export type OrderKind = "sell" | "buy";

export type SigningScheme = "eip712" | "ethsign" | "eip1271" | "presign";

/** Whether the API published the fee policies, or they follow from the fee schedule. */
export type PolicySource = "published" | "derived" | "none";

export interface Token {
  address: Hex;
  /** Whatever the token's contract says: show it as text, never as markup. */
  symbol: string | null;
  decimals: number | null;
}

/** A response that a result rests on. */
export interface Citation {
  kind: string;
  /** The endpoint, without its key, and the request. */
  ref: string;
  sha256: string;
  bytes: number;
  fetched_at: string;
}

/** What every report holds. */
export interface ReportBase {
  schema_version: string;
  tool_version: string;
  not_verifiable: string[];
  evidence: Citation[];
  disclaimer: string;
  /** The command that repeats it. */
  reproduce: string;
}
