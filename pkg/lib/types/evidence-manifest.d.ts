// Generated from the Rust types: see docs/formats.md.
export type { EvidenceManifest };

/** What an evidence folder holds, and all that its reports rest on besides the bundles. */
type EvidenceManifest = {
  evidence_version: number;
  tool_version: string;
  env: Env;
  wallets: Wallet[];
  /** In a partner's audit, CoW's share in basis points. */
  partner_cut: PartnerCut | null;
  /** A sentence for each chain or wallet that was asked for and is in no figure. */
  left_out: string[];
  /** Whether each price was compared with public pools. */
  compares_pools: boolean;
  chains: ChainCoverage[];
  /** The ledger and the reports. */
  reports: ListedFile[];
  /** In the order of the ledger. */
  settlements: ListedSettlement[];
};

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** An address, with the label and the chain that came with it. ``` use cowitness_core::{Network, audit::Wallet}; let wallet: Wallet = format!("Treasury=gno:0x{}", "AB".repeat(20)).parse().unwrap(); assert_eq!((wallet.label(), wallet.network()), (Some("Treasury"), Some(Network::Gnosis))); ``` */
type Wallet = {
  address: Address;
  label: string | null;
  /** The only chain on which it is audited, if its prefix or its link names one. */
  network: Network | null;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** The share of a partner's fees that CoW keeps. It parses from a percentage, such as `25` or `12.5%`, and JSON holds it in basis points. The default is 25% (CIP-75). Private agreements override it, so it is an input and not a fact. */
type PartnerCut = number;

/** What was searched on one chain, and how far that went. */
type ChainCoverage = {
  network: Network;
  scope: Scope;
  /** Further addresses of the same kind as that of `scope`. */
  others: Address[];
  /** The blocks whose logs were scanned, if any were. */
  blocks: Blocks | null;
  /** Its first moment, in seconds since 1970. Null is from the beginning. */
  since: number | null;
  /** The first moment after it, which is at most a second after the chain's newest block. */
  until: number | null;
  /** It was asked to end later than the chain's newest block. */
  is_running: boolean;
  /** The wallets' orders that expired unfilled in it, as the API lists them. */
  expired: ExpiredOrder[];
  /** Why that list may lack some. */
  expired_unknown: string | null;
  /** A sentence for each thing that was meant to be covered and was not. */
  gaps: string[];
  /** The wallets whose trades the API did not list at all. */
  unlisted_wallets: Address[];
  /** Blocks that only one of several nodes called empty. */
  unconfirmed: Blocks[];
  /** Set if all but the newest so many settlements were left out on purpose. */
  limit: number | null;
};

/** Whose settlements to look at. */
type Scope = "everything" | {
  owner: Address;
} | {
  solver: Address;
} | {
  partner: Address;
};

/** A range of blocks with both ends included. In JSON it is `[first, last]`. */
type Blocks = [number, number];

/** An order that expired unfilled. */
type ExpiredOrder = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}`;
  wallet: Address;
  expired_at: string;
  sell_token: Token;
  sell_amount: Amount | null;
  buy_token: Token;
  buy_amount: Amount | null;
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** A file of the folder. */
type ListedFile = {
  /** Its path within the folder. */
  file: string;
  sha256: string;
};

/** A settlement of the statement. */
type ListedSettlement = {
  network: Network;
  /** Its block. */
  block: number;
  /** Its hash. */
  tx: FixedBytes;
  /** Null if it could not be certified. */
  bundle: ListedFile | null;
  /** Why it could not. */
  error: string | null;
};

/** hexadecimal string */
type FixedBytes = `0x${string}`;
