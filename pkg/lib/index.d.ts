import type { Env, Network } from "./parts.js";
import type {
  AuctionAudit,
  Certificate,
  DecodedSettlement,
  PenaltyCapReport,
  ResponseCheck,
} from "./types/index.js";

export type * from "./parts.js";
export type * from "./types/index.js";

/** A code keeps its meaning for ever. Later versions may add codes. */
export type ErrorCode =
  | "aborted"
  | "altered_bundle"
  | "api_unreachable"
  | "bad_body"
  | "bad_bundle"
  | "bad_calldata"
  | "bad_options"
  | "bad_record"
  | "bundle_of_other_version"
  | "bad_subject"
  | "internal"
  | "load_failed"
  | "network_conflict"
  | "newer_bundle"
  | "no_settlement"
  | "node_unreachable"
  | "not_found"
  | "order_not_in_transaction"
  | "other_network"
  | "too_many_trades"
  | "unavailable"
  | "unfilled_order"
  | "unknown_order"
  | "unknown_transaction"
  | "unsupported_network"
  | "wrong_auction"
  | "wrong_chain";

/** What every function rejects with. It never says anything about a solver. */
export class CowitnessError extends Error {
  constructor(code: ErrorCode, message: string, options?: { cause?: unknown });
  readonly code: ErrorCode;
}

/** The part of `fetch` that is used. */
export type Fetch = (
  url: string,
  init: {
    method: string;
    headers: Record<string, string>;
    body?: string;
    signal: AbortSignal;
    redirect: "error" | "follow" | "manual";
    referrerPolicy: Request["referrerPolicy"];
  },
) => Promise<{
  status: number;
  headers: { get(name: string): string | null };
  arrayBuffer(): Promise<ArrayBuffer>;
}>;

/** What every function that fetches takes. An unknown option is an error. */
export interface FetchOptions {
  /** Nodes that replace a chain's built-in ones. It takes two to confirm a revert. */
  rpcUrls?: Partial<Record<Network, readonly string[]>>;
  /** Stands in for `https://api.cow.fi`. */
  apiUrl?: string;
  /** Stands in for `https://barn.api.cow.fi`. */
  stagingApiUrl?: string;
  /** Stands in for the bucket of auction bodies. */
  bucketUrl?: string;
  /** `false` contacts only the URLs given. */
  publicEndpoints?: boolean;
  /** Sends every request, in place of the global `fetch`. */
  fetch?: Fetch;
  /** Rejects with the code `aborted`, and ends every request in flight. */
  signal?: AbortSignal;
  /** After this long the call ends with the evidence that it has. The default is 60,000. */
  deadlineMs?: number;
  onProgress?: (requests: { answered: number; sent: number }) => void;
}

export interface CertifyOptions extends FetchOptions {
  /** Without it, the link names the chain, or else every chain is asked. */
  network?: Network;
  /** With a transaction as the subject: certify that fill of this order. */
  order?: string;
}

/** Where an auction ran. */
export interface Deployment {
  network: Network;
  /** The default is `"prod"`. */
  env?: Env;
}

/** What you know of the auctioneer's configuration, with the keys of the command's TOML file. */
export interface PenaltyCapSettings {
  default_bps?: number;
  correlated_bps?: number;
  absolute_cap_usd?: number;
  usd_reference?: { token: string; decimals: number };
  overrides?: { name: string; bps: number; tokens: string[] }[];
}

export interface PenaltyCapOptions extends Deployment, FetchOptions {
  /** Infer nothing: a cap that the stated configuration does not give is a difference. */
  strict?: boolean;
  /** How many earlier auctions to search, at most 1,000, if this one lacks the dollar's price. */
  retainedLookback?: number;
  settings?: PenaltyCapSettings;
}

export interface Certified {
  /** As `cowitness certify --json` prints it. */
  certificate: Certificate;
  /** One self-contained page. */
  html: string;
  /** The certificate with every response: the file that {@link verifyBundle} reads. */
  bundle: string;
  /** If another version wrote a verified bundle: that, and how its stored certificate differs. */
  versionNotes: string[];
}

export interface Reported<Report> {
  report: Report;
  /** One self-contained page. */
  html: string;
}

export type AuctionId = number | bigint | string;

/** The text or bytes of a file. */
export type FileContent = string | Uint8Array | ArrayBuffer;

/**
 * Certifies a transaction hash, an order uid or an explorer link.
 *
 * A VIOLATION is a result, not an error. So is an API that is down: see `certificate.api_error`.
 *
 * @example
 * const { certificate } = await certify("https://explorer.cow.fi/base/tx/0x859d…");
 * console.log(certificate.overall, certificate.summary);
 */
export function certify(subject: string, options?: CertifyOptions): Promise<Certified>;

/**
 * Derives a bundle's certificate again, with no network. That proves that the verdict follows from
 * the bundle's responses, not that they are authentic.
 */
export function verifyBundle(bundle: FileContent): Promise<Certified>;

/**
 * Every `settle()` call in a transaction's input, given as hex, with no network. Orders are signed
 * for one deployment, so uids and owners are right only if `options` is.
 */
export function decodeSettlement(
  calldata: string,
  options: Deployment,
): Promise<DecodedSettlement[]>;

/** Recomputes each order's penalty cap (CIP-87). A saved body, plain or gzipped, needs no network. */
export function replayPenaltyCaps(
  auction: AuctionId | { body: FileContent },
  options: PenaltyCapOptions,
): Promise<Reported<PenaltyCapReport>>;

/** Recomputes every bid's score, the winners and their rewards, by id or from a saved record. */
export function auditAuction(
  auction: AuctionId | { record: FileContent },
  options: Deployment & FetchOptions,
): Promise<Reported<AuctionAudit>>;

/**
 * Treats a solver's response to an auction body as the official driver would, with no network. A
 * response that the driver rejects is a result, not an error. Nothing is simulated.
 */
export function checkSolverResponse(
  files: { body: FileContent; response: FileContent },
  options: Deployment,
): Promise<Reported<ResponseCheck>>;

/**
 * Loads the WebAssembly, which every function otherwise does on first use. Call it first only if a
 * bundler has moved the file, `cowitness/cowitness.wasm`.
 */
export function init(source?: string | URL | ArrayBuffer | Uint8Array): Promise<void>;
