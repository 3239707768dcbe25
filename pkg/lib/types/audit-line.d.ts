// Generated from the Rust types: see docs/formats.md.
export type { AuditLine };

/** One line of an audit or a watch: an event of one settlement, or the summary that ends an audit. */
type AuditLine = Event | Statement;

/** One line of an audit's or a watch's JSON Lines. */
type Event = {
  kind: EventKind;
  audit_version: number;
  /** In a watch it counts from 1, and so tells a repeated delivery from a new event. */
  sequence?: number | null;
  alert: boolean;
  /** For an event about a solver's win. */
  win?: WinNews | null;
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

/** What happened to a settlement, or to a solver. */
type EventKind = "settlement" | "dropped" | "moved" | "missed" | "slippage" | "silent";

/** The figures of an event about a solver's win. Its sentence is the row's `summary`. */
type WinNews = {
  why: FateKind | null;
  penalty_wei: Amount | null;
  slippage_wei: Amount | null;
  silent_seconds: number | null;
};

/** A win's fate in one word. */
type FateKind = "on_time" | "late" | "unknown" | "reverted" | "settled_otherwise" | "never_sent" | "unsettled";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** hexadecimal string */
type Address = `0x${string}`;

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
  /** Who was paid. */
  receiver: Address | null;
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
  worth: TradeWorth;
  /** How its price stands against public pools, if that was asked for. */
  best_price?: PriceCheck | null;
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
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

/** What a trade was worth and what it cost. A figure that is not known is null. */
type TradeWorth = {
  value_usd: Dollars | null;
  /** Where the trade's figures in dollars come from. */
  usd_source: DollarSource | null;
  /** All fees in atoms of the surplus token, unless the prices may hide one. */
  fees: Amount | null;
  fees_usd: Dollars | null;
  /** All fees in basis points of the trade. */
  fees_bps: number | null;
  protocol_fee_usd: Dollars | null;
  partner_fee_usd: Dollars | null;
  network_fee_usd: Dollars | null;
  shortfall_usd: Dollars | null;
  /** How much better than its quote the trade was after all fees. Negative is worse. */
  vs_quote_bps: number | null;
  vs_quote_usd: Dollars | null;
  /** The same with the protocol's and the partners' fees added back. */
  vs_quote_before_fees_usd: Dollars | null;
  partners: TakenPartnerFee[];
};

/** US dollars in decimal, with up to six places. */
type Dollars = string;

/** Where a figure in dollars comes from. */
type DollarSource = "auction_price" | "stablecoin_side" | "pool";

/** What one partner fee took from a trade, before CoW's cut. */
type TakenPartnerFee = {
  recipient: Address | null;
  /** In the surplus token. */
  atoms: Amount | null;
  /** In wei, at the auction's price. */
  native: Amount | null;
  usd: Dollars | null;
};

/** One trade beside the baseline pools. Amounts in atoms are of the order's surplus token, and all figures are null if no route was quoted. */
type PriceCheck = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  outcome: PriceOutcome;
  /** Why it is uncertain or not checked. */
  reason: string | null;
  /** How much better the baseline was, after gas and fees. It is negative if the trade was better. */
  gap_atoms: Amount | null;
  gap_wei: Amount | null;
  gap_usd: Dollars | null;
  /** The gap as a share of the baseline. */
  gap_bps: number | null;
  /** The largest gap that is let pass. */
  threshold_atoms: Amount | null;
  /** What the route gives for a sale, or asks for a purchase, before gas. */
  baseline_atoms: Amount | null;
  /** The allowance for the route's gas. */
  gas_atoms: Amount | null;
  /** The protocol and partner fees that were added back, or null if they are not certain. */
  fees_atoms: Amount | null;
  /** The block with the smallest gap. */
  block: number | null;
  /** The swaps at that block, for the sum of the transaction's trades in this direction. */
  route: RouteHop[];
  /** For a trade below the baseline, the last day on which it can be claimed, in UTC. */
  claim_by: string | null;
  /** Whether the chain's clock had passed that day. */
  claim_expired: boolean;
  /** All this in plain words. */
  sentence: string;
};

/** How a trade's price stands against the baseline pools, from the mildest to the gravest. */
type PriceOutcome = "meets" | "not_checked" | "uncertain" | "below";

/** One swap of a baseline route. */
type RouteHop = {
  pool: Address;
  protocol: PoolProtocol;
  /** Its id in Balancer's vault. */
  pool_id: FixedBytes | null;
  /** Its fee in millionths, except for a Balancer pool. */
  fee_ppm: number | null;
  sell_token: Address;
  buy_token: Address;
  sell_atoms: Amount;
  buy_atoms: Amount;
};

/** An exchange, by the name that its users know. */
type PoolProtocol = "uniswap_v2" | "uniswap_v3" | "sushi" | "pancake" | "swapr" | "honeyswap" | "baoswap" | "balancer_v2";

/** The trades of some wallets, a partner or a solver, over chains and dates. It serializes as the summary that ends an audit's JSON Lines. */
type Statement = {
  kind: "summary";
  audit_version: number;
  tool_version: string;
  network: Network;
  scope: Scope;
  /** Further addresses of the same kind as that of `scope`. */
  others: Address[];
  blocks: Blocks | null;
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
  /** The trades against public pools, if they were compared. */
  best_price?: PriceTotals | null;
  auctions_seen?: number;
  late_wins?: (string | null)[];
  unsettled_wins?: Win[];
  not_covered: string[];
  statement: StatementPart;
} | {
  kind: "summary";
  audit_version: number;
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
  /** The trades against public pools, if they were compared. */
  best_price?: PriceTotals | null;
  not_covered: string[];
  /** The summary of each chain that could be searched. */
  chains: Audit[];
  statement: StatementPart;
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

/** A trade whose auction gave its token a price. */
type Priced = {
  tx_hash: FixedBytes;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}`;
  token: Address;
  /** The trade itself contradicts the price, so the sums in wei leave it out. */
  left_out: boolean;
};

/** How many trades had each outcome against the baseline pools, and what that comes to. */
type PriceTotals = {
  meets: number;
  below: number;
  uncertain: number;
  not_checked: number;
  /** The gaps of the trades that are below the baseline and can still be claimed. */
  claimable: GapSum;
  /** The gaps of those whose three months have passed. */
  expired: GapSum;
  /** How much better than the baseline the trades that meet it did, net of those a little worse. */
  gained: GapSum;
  /** The open claims that lapse first, at most 100. */
  claims: OpenClaim[];
  /** Why the first trade that was not checked was not. */
  not_checked_because: string | null;
};

/** A sum over some trades, in each token and in dollars. */
type GapSum = {
  trades: number;
  tokens: TokenGap[];
  /** Null if no trade has a value in dollars, or if the sum has overflowed. */
  usd: Dollars | null;
  /** How many trades `usd` covers. */
  usd_trades: number;
};

/** The part of a sum that is in one token. */
type TokenGap = {
  network: Network;
  token: Token;
  /** Null if it has overflowed. */
  atoms: Amount | null;
};

/** A trade that is below the baseline, and can still be claimed. */
type OpenClaim = {
  tx_hash: FixedBytes;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid: `0x${string}`;
  network: Network;
  token: Token;
  /** Null if it has overflowed. */
  atoms: Amount | null;
  usd: Dollars | null;
  claim_by: string | null;
};

/** A winning bid that was not settled as bid. */
type Win = {
  auction_id: number;
  deadline_block: number;
  orders: `0x${string}`[];
  /** Null where only the record was read, and not the chain, as in an audit with a limit. */
  why: FateKind | null;
  /** The transaction that reverted, or that settled it otherwise. */
  tx_hash: FixedBytes | null;
  /** What its solver pays for the auction. */
  penalty_wei: Amount | null;
  detail: string | null;
};

/** A statement's own figures. Dollars are decimal strings. */
type StatementPart = {
  since: string | null;
  until: string | null;
  env: Env;
  wallets: Wallet[];
  /** In a partner's audit, CoW's share in basis points. */
  partner_cut: PartnerCut | null;
  /** A sentence for each chain or wallet that was asked for and is in no figure. */
  left_out: string[];
  /** Whether each price was compared with public pools. */
  compares_pools: boolean;
  all: Sums;
  by_wallet: Record<string, Sums>;
  by_network: Record<string, ChainSums>;
  by_pair: PairSums[];
  /** By the UTC day, as `2026-07-01`. */
  by_day: Record<string, Sums>;
  /** The fills that did worst against their quotes, the worst first. */
  worst: NotableFill[];
  /** The fills with the highest fees for their size. */
  dearest: NotableFill[];
  /** The number of fills that got less than their auction promised. */
  short_fills: number;
  /** The largest 50 of them. */
  shortfalls: NotableFill[];
  /** The wallets' orders that expired unfilled, for each chain whose API listed them all. */
  expired: Record<string, ExpiredOrder[]>;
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

/** The share of a partner's fees that CoW keeps. It parses from a percentage, such as `25` or `12.5%`, and JSON holds it in basis points. The default is 25% (CIP-75). Private agreements override it, so it is an input and not a fact. */
type PartnerCut = number;

/** The totals of some fills. */
type Sums = {
  fills: number;
  volume: DollarSum;
  fees: DollarSum;
  protocol_fee: DollarSum;
  partner_fee: DollarSum;
  network_fee: DollarSum;
  shortfall: DollarSum;
  /** How much better than their quotes the fills were, after all fees. Negative is worse. */
  vs_quote: DollarSum;
  /** The same before the protocol's and the partners' fees. */
  vs_quote_before_fees: DollarSum;
  /** The fills that have a quote. */
  quoted: number;
  /** Those of them that were worse than it. */
  below_quote: number;
  /** In a partner's audit, that partner's fees before CoW's cut. */
  partner_gross: DollarSum;
  /** The same after it. */
  partner_net: DollarSum;
};

/** A sum over the fills for which a figure is known. */
type DollarSum = {
  /** Null if it covers no fill, or has overflowed. */
  usd: Dollars | null;
  /** How many fills it covers. */
  fills: number;
  /** The value of those fills, which is what the sum is a share of. */
  of_volume_usd: Dollars | null;
};

/** The totals of one chain. */
type ChainSums = {
  fills: number;
  volume: DollarSum;
  fees: DollarSum;
  protocol_fee: DollarSum;
  partner_fee: DollarSum;
  network_fee: DollarSum;
  shortfall: DollarSum;
  /** How much better than their quotes the fills were, after all fees. Negative is worse. */
  vs_quote: DollarSum;
  /** The same before the protocol's and the partners' fees. */
  vs_quote_before_fees: DollarSum;
  /** The fills that have a quote. */
  quoted: number;
  /** Those of them that were worse than it. */
  below_quote: number;
  /** In a partner's audit, that partner's fees before CoW's cut. */
  partner_gross: DollarSum;
  /** The same after it. */
  partner_net: DollarSum;
  /** A partner's fees in wei, in which CoW pays them. */
  partner_gross_native: AtomSum;
  partner_net_native: AtomSum;
};

/** A sum of atoms or wei over the fills for which it is known. */
type AtomSum = {
  /** Null if it covers no fill, or has overflowed. */
  atoms: Amount | null;
  /** How many fills it covers. */
  fills: number;
};

/** The totals of the fills that sold one token for another on one chain. */
type PairSums = {
  network: Network;
  sold_token: Token;
  received_token: Token;
  sold: AtomSum;
  received: AtomSum;
  fills: number;
  volume: DollarSum;
  fees: DollarSum;
  protocol_fee: DollarSum;
  partner_fee: DollarSum;
  network_fee: DollarSum;
  shortfall: DollarSum;
  /** How much better than their quotes the fills were, after all fees. Negative is worse. */
  vs_quote: DollarSum;
  /** The same before the protocol's and the partners' fees. */
  vs_quote_before_fees: DollarSum;
  /** The fills that have a quote. */
  quoted: number;
  /** Those of them that were worse than it. */
  below_quote: number;
  /** In a partner's audit, that partner's fees before CoW's cut. */
  partner_gross: DollarSum;
  /** The same after it. */
  partner_net: DollarSum;
};

/** A fill that stands out. */
type NotableFill = {
  network: Network;
  tx_hash: FixedBytes;
  time: string | null;
  wallet: Address | null;
  trade: TradeRow;
};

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

/** The findings on many settlements. It serializes as the summary, without the rows. */
type Audit = {
  kind: "summary";
  audit_version: number;
  tool_version: string;
  network: Network;
  scope: Scope;
  /** Further addresses of the same kind as that of `scope`. */
  others: Address[];
  blocks: Blocks | null;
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
  /** The trades against public pools, if they were compared. */
  best_price?: PriceTotals | null;
  auctions_seen?: number;
  late_wins?: (string | null)[];
  unsettled_wins?: Win[];
  not_covered: string[];
};
