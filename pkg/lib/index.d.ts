import type { AuditSummary, Env, Network, OrderOutcome, Receipt } from "./parts.js";
import type {
  AuctionAudit,
  Certificate,
  DecodedSettlement,
  OrderReport,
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
  | "several_orders"
  | "too_many_parts"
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

/** A chain by its name, or by its id, such as `8453`. */
export type Chain = Network | number | bigint;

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
  rpcUrls?: Partial<Record<Network | number, readonly string[]>>;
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
  /**
   * After this long the call ends with the evidence that it has. The default is 60,000. In `order`,
   * `receipt` and `audit` it bounds each step, not the whole call.
   */
  deadlineMs?: number;
  /** Counts requests, or in `order` and `audit` settlements. */
  onProgress?: (requests: { answered: number; sent: number }) => void;
}

export interface CertifyOptions extends FetchOptions {
  /** Without it, the link names the chain, or else every chain is asked. */
  network?: Chain;
  /** With a transaction as the subject: the one of its orders that is meant. */
  order?: string;
  /** Names by solver address, to show beside the addresses. */
  solverNames?: Record<string, string>;
  /**
   * Also compare each price with the public pools of its day, as `C21.best-price`. It needs a node
   * that still has the state of the trade's blocks.
   */
  bestPrice?: boolean;
}

export interface ReceiptOptions extends Omit<CertifyOptions, "order"> {
  /** How long to wait for a fill, and for the record of its auction. The default is not to wait. */
  waitMs?: number;
}

export interface AuditOptions extends FetchOptions {
  /** The chains of every wallet that names none of its own. */
  network?: Chain | readonly Chain[];
  /** The default is `"prod"`. */
  env?: Env;
  /** A date, a time or a period such as `"30d"`, in UTC. Without it, the whole history. */
  since?: string | Date;
  /** The first moment that is left out. */
  until?: string | Date;
  /** Only the newest so many settlements of each chain. */
  limit?: number;
  /** Also compare each price with the public pools of its day: see `report.best_price`. */
  bestPrice?: boolean;
}

/** Where an auction ran. */
export interface Deployment {
  network: Chain;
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
  /** With `bestPrice`, a claim in Markdown for the trades that were below the baseline pools. */
  claim: string | null;
  /** If another version wrote a verified bundle: that, and how its stored certificate differs. */
  versionNotes: string[];
}

export interface Reported<Report> {
  report: Report;
  /** One self-contained page. */
  html: string;
}

/** What one settlement did for one order. `outcome` is not the verdict on the whole settlement. */
export interface OrderReceipt extends OrderOutcome {
  /** That order's trades in the settlement, and nobody else's. There is nearly always one. */
  trades: Receipt[];
  /** The receipt as a fragment to embed, with no scripts, styles or links. */
  html: string;
  certificate: Certificate;
  /** The file that {@link verifyBundle} reads. */
  bundle: string;
}

export interface Audited extends Reported<AuditSummary> {
  markdown: string;
  /** CSV with a header, and one row for each fill. */
  ledger: string;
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
 * A whole order or TWAP: its terms, every fill with its verdict, its totals, and why it did not
 * fill. The subject is a uid, the transaction that placed or filled it, or a link to either.
 *
 * An order that did not fill is a result, not an error: see `report.unfilled_reason`.
 */
export function order(subject: string, options?: CertifyOptions): Promise<Reported<OrderReport>>;

/**
 * The outcome of an order's newest fill. With `waitMs` it waits for the first. It rejects with
 * `unfilled_order` if the order ends, or the wait does, with no fill.
 *
 * @example
 * const { outcome, sentence, html } = await receipt(uid, { network: 8453, waitMs: 300_000 });
 */
export function receipt(uid: string, options?: ReceiptOptions): Promise<OrderReceipt>;

/**
 * Certifies all trades of some wallets, and adds them up. A wallet is an address, `LABEL=0x…`,
 * `base:0x…` or an explorer link. A chain that cannot be searched costs only its own part: see
 * `report.complete` and `report.not_covered`.
 */
export function audit(
  wallets: string | readonly string[],
  options?: AuditOptions,
): Promise<Audited>;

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
