// What crosses between the script and the WebAssembly. web/views/src is the other end.

export type Tab = "trade" | "wallets" | "auction" | "solver";

export interface Link {
  label: string;
  query: string;
}

/** Why there is no result. */
export interface Failure {
  code: string;
  message: string;
  /** The chain whose nodes failed. */
  network?: string | null;
  /** Where the answer can be had instead. */
  offer?: Link | null;
  /** A file that could not be fetched, for saving it by other means. */
  file_url?: string | null;
}

/** A question for a view, as JSON. */
export interface Ask {
  view: string;
  question: string;
}

/** Where an address or a form leads. */
export interface Destination {
  tab: Tab;
  query: string;
  ask?: Ask | null;
  example?: string | null;
  failure?: Failure | null;
}

export type Download = [label: string, name: string, content: () => string];

/** A report, with what the page puts around it. */
export interface Shown {
  title: string;
  html: string;
  related: Link[];
  downloads: Download[];
  verdict?: string | null;
  notice?: string | null;
  is_worth_retrying?: boolean;
  query?: string | null;
  older?: Link | null;
  instead?: string | null;
  price_check?: Ask | null;
  price?: { verdict: string; detail: string } | null;
  /** Set by the script: what came of `price_check`. */
  priced?: Shown;
  /** Set by the script: each of several files, with what came of it. */
  parts?: Part[];
}

export interface Part {
  name: string;
  shown?: Shown;
  failure?: Failure;
}

export interface Settings {
  rpcUrls: Record<string, string[]>;
  apiUrl: string | null;
  stagingApiUrl: string | null;
  bucketUrl: string | null;
  publicEndpoints: boolean;
}

/** The endpoints, or why they are not known. A failure matters only to a view that fetches. */
export type Endpoints =
  { settings: Settings; failure?: never } | { settings?: never; failure: Failure };

/** A file with its path in a dropped folder. */
export interface Picked {
  path: string;
  file: File;
}

/** A user's file, read and unpacked. */
export interface Upload {
  path: string;
  kind: string;
  /** The chain of a body or a record, if its tokens show it. */
  network: string | null;
  content: Uint8Array;
}

/** What a view needs besides its question. */
export interface Job {
  signal: AbortSignal;
  progress(line: string): void;
}

/** The exports of every view's WebAssembly. */
export interface View {
  default(source: { module_or_path: unknown }): Promise<unknown>;
  show(call: object): Promise<[json: string, ...downloads: Download[]]>;
}

/** Those of the trade view, which the page starts with. */
export interface Core extends View {
  readQuery(query: string): string;
  readPasted(text: string, network: string): string;
  readFile(bytes: Uint8Array): [json: string, content: Uint8Array];
  readSettings(json: string): string;
  footer(): string;
}
