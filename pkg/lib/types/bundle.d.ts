// Generated from the Rust types: see docs/formats.md.
export type { Bundle };

/** A certificate and its evidence. It serializes as the file that `verify` reads. */
type Bundle = {
  bundle_version: number;
  notice: string;
  request: Request;
  certificate: Certificate;
  exchanges: Exchange[];
};

/** All that decides what a run asks for and concludes. A bundle stores it. */
type Request = {
  network: Network;
  /** The user's nodes were given without a chain, so theirs is checked. */
  own_node: boolean;
  /** Built-in nodes may be asked to confirm a revert. */
  public_witnesses: boolean;
  /** Those that the user added to the built-in ones. */
  fee_schedules?: FeeSchedules;
  /** Present if the trades are also compared with public pools. */
  best_price?: BestPriceScope | null;
  tx: FixedBytes;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order: `0x${string}`;
} | {
  network: Network;
  /** The user's nodes were given without a chain, so theirs is checked. */
  own_node: boolean;
  /** Built-in nodes may be asked to confirm a revert. */
  public_witnesses: boolean;
  /** Those that the user added to the built-in ones. */
  fee_schedules?: FeeSchedules;
  /** Present if the trades are also compared with public pools. */
  best_price?: BestPriceScope | null;
  tx: FixedBytes;
} | {
  network: Network;
  /** The user's nodes were given without a chain, so theirs is checked. */
  own_node: boolean;
  /** Built-in nodes may be asked to confirm a revert. */
  public_witnesses: boolean;
  /** Those that the user added to the built-in ones. */
  fee_schedules?: FeeSchedules;
  /** Present if the trades are also compared with public pools. */
  best_price?: BestPriceScope | null;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order: `0x${string}`;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** Fee schedules to try before the built-in ones. The default adds none. It deserializes from the file that `docs/eras.md` describes, or from the same in JSON. */
type FeeSchedules = {
  schedule: AddedSchedule[];
};

/** One schedule, with the days and the chains that it covers. */
type AddedSchedule = {
  name: string;
  /** Its first day. */
  from: Day | null;
  /** The day after its last. */
  until: Day | null;
  /** Empty for all chains. */
  networks: Network[];
  out_of_market: GainFee | null;
  in_market: GainFee | null;
  volume_factors: number[];
};

/** A day in UTC, written like 2027-01-15. */
type Day = string;

/** A fee of `factor` times a trader's gain, but at most `max_volume_factor` times the volume. */
type GainFee = {
  factor: number;
  max_volume_factor: number;
};

/** What the search covers beyond the pools that a chain's table gives. */
type BestPriceScope = {
  /** Those of the auction's body that could serve a route, or null if it names none at all. They stand here in place of the body, which is megabytes long. */
  balancer_pools: BalancerPool[] | null;
};

/** A Balancer pool that an auction's body names. The vault cannot be asked for the pools of a pair. */
type BalancerPool = {
  id: FixedBytes;
  tokens: Address[];
};

/** hexadecimal string */
type Address = `0x${string}`;

/** The findings on one transaction. It serializes as the certificate's JSON. */
type Certificate = {
  schema_version: string;
  /** What became of each trader's order. That of an order that was asked about comes first. */
  outcomes: OrderOutcome[];
  subject: Facts;
  overall: Overall;
  checks: Finding[];
  not_verifiable: string[];
  evidence: Citation[];
  disclaimer: string;
  reproduce: string;
  tool_version: string;
  /** The verdict in one plain sentence. */
  summary: string;
  /** What a trader should know although it changes no verdict. */
  warnings: string[];
  /** Why the checks against the auction could not run. */
  api_error: string | null;
  /** The endpoints that the user chose and that answered. */
  custom_endpoints: string[];
};

/** One order's `Outcome`, in figures and in words. */
type OrderOutcome = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  outcome: Outcome;
  /** What happened to the order, for its trader. */
  sentence: string;
  /** How much less than promised it got, in its surplus token. */
  shortfall: Amount | null;
  shortfall_usd: Dollars | null;
};

/** How an order fared in one settlement, against what the auction's winner had promised it. */
type Outcome = "as_promised" | "short" | "smaller_fill" | "hook_left_out" | "not_traded" | "unknown";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** US dollars in decimal, with up to six places. */
type Dollars = string;

/** The transaction that a certificate is about, and its place on the chain and in an auction. An outer `null` leaves the key out, as cow-certify does when it stops early. */
type Facts = {
  network: Network;
  chain_id: number;
  tx_hash: FixedBytes;
  auction_id?: number | null;
  status_ok: boolean | null;
  start_block?: number | null;
  deadline_block?: number | null;
  env: Env | null;
  /** The winner on record if it had a part in the call, or else whoever called the contract. */
  solver: Address | null;
  sender: Address;
  block_number: number | null;
  block_hash: FixedBytes | null;
  block_time: string | null;
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  order_uid?: `0x${string}`;
  /** Every settlement of that order, newest first. */
  order_fills?: OrderFill[];
};

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

/** One settlement of the order that was asked about. */
type OrderFill = {
  tx_hash: FixedBytes;
  block_number: number | null;
};

/** VIOLATION needs proof. Missing, malformed or conflicting data is UNCERTAIN. */
type Overall = "PASS" | "UNCERTAIN" | "VIOLATION";

/** One check's verdict, with the reason in words and the figures behind it. */
type Finding = {
  check: "C0.settlement-shape";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  route?: RouteKind;
} | {
  check: "C1.auction-binding";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  auction_id?: number | null;
  api_auction_id?: number | null;
  /** The bytes after the call's arguments, if they are no auction id. */
  suffix_len?: number;
  /** Why the API has no record, if it has none. */
  record_absence?: RecordAbsence | null;
} | {
  check: "C2.winner-legitimacy";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
} | {
  check: "C3.solution-fidelity";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  /** Settled and in the auction, but not in the bid. */
  extra_uids?: `0x${string}`[];
  /** In the bid, but not settled. */
  missing_uids?: `0x${string}`[];
  unlisted_uids?: `0x${string}`[];
  orders?: number;
} | {
  check: "C4.limit-compliance";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  violating_uids?: `0x${string}`[];
} | {
  check: "C5.surplus-delivered";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  delivered_surplus_native?: Amount;
  reported_score?: Amount;
} | {
  check: "C6.timeliness";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  landed_block?: number;
  deadline_block?: number;
  late_by_blocks?: number;
} | {
  check: "C7.competition-context";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  solutions?: number;
  distinct_solvers?: number;
  filtered_out?: number;
  winners?: number;
  /** A whole number of atoms or wei, in decimal. */
  score?: string;
  /** A whole number of atoms or wei, in decimal. */
  reference_score?: string;
  /** The score less the reference score. */
  margin?: string;
} | {
  check: "C8.execution-status";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  receipt_missing?: boolean;
  reverted?: boolean;
  /** The endpoints that report it. */
  witnesses?: string[];
  revert_reason?: string | null;
} | {
  check: "C9.solver-authorization";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  caller?: Address;
  authorized?: boolean;
} | {
  check: "C10.order-ledger";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  orders?: Entry[];
} | {
  check: "C11.receiver-delivery";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
} | {
  check: "C12.order-authenticity";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  mismatches?: Mismatch[];
} | {
  check: "C13.interactions";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  interactions?: ListedCall[];
} | {
  check: "C14.price-vs-mid";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  per_order?: OrderPrice[];
} | {
  check: "C15.settlement-buffer";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  net_deltas?: Record<string, Amount>;
} | {
  check: "C16.signatures";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
} | {
  check: "C17.score";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  recomputed_score?: Amount | null;
  reported_score?: Amount;
  policy_source?: PolicySource;
  /** The fees and the arithmetic that reproduce the score, in words; null if none do. */
  rule?: string | null;
  /** The score with no fees at all. */
  lower_bound?: string;
} | {
  check: "C18.hooks";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  hooks?: ListedHook[];
  /** The wrappers that orders require. */
  wrappers?: ListedWrapper[];
  /** How many traders' orders have hooks that are unknown or were not checked. */
  unchecked_orders?: number;
} | {
  check: "C19.winner-selection";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  discrepancies?: string[];
  rule?: string | null;
} | {
  check: "C20.finality";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  finality?: Finality;
} | {
  check: "C21.best-price";
  verdict: Verdict;
  detail: string;
  rests_on: Basis[];
  orders?: PriceCheck[];
  protocols?: PoolProtocol[];
};

/** The outcome of a check, from the mildest to the gravest. */
type Verdict = "PASS" | "INFO" | "UNCERTAIN" | "VIOLATION";

/** How a transaction reached the settlement contract. */
type RouteKind = "direct" | "swap" | "unread" | "traced" | "embedded";

/** Why a record is absent. */
type RecordAbsence = "not_out_yet" | "too_old" | "no_auction" | "unexplained" | "age_unknown";

/** One trade of a settlement. */
type Entry = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  owner: Address;
  sell_token: Token;
  buy_token: Token;
  /** What the trader gave up: the sell token, or through EthFlow the chain's own coin. */
  sold_token: Token;
  executed_sell: Amount;
  /** What the contract paid out. */
  executed_buy: Amount;
  /** The same, unless the token's own logs show that less arrived. */
  received: Amount;
  executed_sell_human: string | null;
  executed_buy_human: string | null;
  fee_atoms: Amount;
  executed_price: string | null;
  kind?: Kind;
  partially_fillable?: boolean;
  signed_sell?: Amount;
  signed_buy?: Amount;
  valid_to?: number;
  valid_to_utc?: string;
  app_data?: FixedBytes;
  limit_price?: string | null;
  fill_fraction?: string | null;
  surplus_atoms?: Amount | null;
  surplus_token?: string | null;
  /** The worst that the owner accepted for this fill, in the surplus token. */
  limit_atoms?: Amount | null;
  receiver?: Address;
  signing_scheme?: Scheme | null;
  /** The owner, or for EthFlow the user whom the API names. */
  trader: Address | null;
  eth_flow: boolean;
  /** The trader's own expiry of an EthFlow order, as the API reports it. */
  user_valid_to_utc: string | null;
  /** Brought by the solver, not a trader's order in the auction. */
  liquidity: boolean;
  /** Brought by the solver too, but the official score counts its surplus, as for a CoW AMM. */
  surplus_capturing: boolean;
  /** The value received against the value sold, at the auction's prices. */
  reference_bps: number | null;
  /** The trade's size in dollars: what was sold, or if only the other token has a price, what was bought. */
  value_usd: Dollars | null;
  /** Where this trade's figures in dollars come from. */
  usd_source: DollarSource | null;
  /** The app through which the order says that it was placed. */
  app_code: string | null;
  money: Money | null;
};

/** A token, with what it says its symbol and decimals are. */
type Token = {
  address: Address;
  symbol: string | null;
  decimals: number | null;
};

type Kind = "sell" | "buy";

type Scheme = "eip712" | "ethsign" | "eip1271" | "presign";

/** Where a figure in dollars comes from. */
type DollarSource = "auction_price" | "stablecoin_side" | "pool";

/** Where one trade's value went. Every amount is in the order's surplus token. */
type Money = {
  token: Token;
  surplus: Figure;
  protocol_fee: Figure;
  partner_fee: Figure;
  /** The two together, which can be known when the split is not. */
  policy_fees: Figure;
  /** What the trader paid for gas: the signed fee, or else what follows from the solver's own prices, which nothing checks. */
  network_fee: Figure;
  /** Protocol, partner and network fees together, which can be known when the split is not. */
  total_fee: Figure;
  /** `total_fee` in basis points of the trade before fees. */
  total_fee_bps: number | null;
  /** The trade before fees, which is what they are a share of. */
  before_fees: Amount | null;
  /** Each partner fee that the order grants. */
  partners: Partner[];
  /** The network fee beside what the transaction's gas cost. */
  gas: GasCost | null;
  /** How much worse the fill was than the winning bid's price. It is no fee. */
  shortfall: Figure;
  /** There is a shortfall. */
  short_of_bid: boolean;
  policy_source: PolicySource;
  /** The rule that gives the protocol and partner fees, in words. */
  fee_rule: string | null;
  /** The policies are derived, and the auction's score does not confirm them. */
  fees_estimated: boolean;
  /** The auction's price of the token, in wei per 10^18 atoms. */
  native_price: Amount | null;
  /** The trade itself contradicts the auction's prices, so no figure has a native value. */
  price_refuted: boolean;
  /** The fill after all fees, against its quote. A quote allows for the network fee only. */
  quote: Comparison | null;
  /** The same with the protocol's and partners' fees added back: how the price itself did. */
  quote_before_fees: Comparison | null;
  rival_bids: Rival[];
};

/** An amount, or why there is none. */
type Figure = {
  atoms: Amount | null;
  /** In token units, exactly. */
  units: string | null;
  /** In wei, at the auction's price. */
  native: Amount | null;
  /** In dollars, from the trade's `usd_source`. */
  usd: Dollars | null;
  not_computable?: string;
};

/** One partner fee of an order's app data. */
type Partner = {
  recipient: Address | null;
  /** What the rate applies to. */
  basis: FeeBasis;
  /** The rate that the order grants, in basis points. The protocol caps what is charged. */
  bps: number;
  /** The most that a fee on a gain may take of the trade, in basis points. */
  max_volume_bps: number | null;
  /** What it took from this fill, before CoW's cut. */
  fee: Figure;
};

/** What a partner's fee is a share of. */
type FeeBasis = "volume" | "surplus" | "price_improvement";

/** What the solver paid for the gas of the whole transaction. */
type GasCost = {
  transaction_wei: Amount;
  transaction_usd: Dollars | null;
  /** How many traders' trades shared the transaction. */
  trades: number;
};

/** Where an order's fee policies come from, from the most to the least reliable. */
type PolicySource = "published" | "derived" | "none";

/** Another price, applied to this fill's size. */
type Comparison = {
  /** What a sell order would have received, or a buy order paid. */
  atoms: Amount;
  /** How much better the real fill was. It is negative if it was worse. */
  advantage_atoms: Amount;
  /** A relative change, held in hundredths of a basis point. */
  advantage_bps: number | null;
  advantage_usd: Dollars | null;
};

/** Another solver's best offer for the order. */
type Rival = {
  solver: Address | null;
  ranking: number | null;
  filtered_out: boolean;
  /** What a sell order would have received, or a buy order paid. */
  atoms: Amount;
  /** How much better the real fill was. It is negative if it was worse. */
  advantage_atoms: Amount;
  /** A relative change, held in hundredths of a basis point. */
  advantage_bps: number | null;
  advantage_usd: Dollars | null;
};

/** The fields in which the API's copy of an order differs from the order that settled. */
type Mismatch = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  fields: string[];
};

/** A call that a settlement made to another contract. */
type ListedCall = {
  stage: CallStage;
  target: Address;
  value: Amount;
  selector: `0x${string}`;
  calldata_bytes: number;
  role: CallRole;
  /** Permission for someone to take the settlement contract's own tokens. */
  approval?: {
    spender: Address;
    amount: Amount;
    unlimited: boolean;
  };
};

/** When a settlement makes a call: before, during or after its trades. */
type CallStage = "pre" | "intra" | "post";

/** What a call is for, in cow-certify's words. */
type CallRole = "order-hook execution (HooksTrampoline)" | "driver infra (deadline check)" | "routing" | "other";

/** The value that an order received against the value that it sold, at the auction's prices. */
type OrderPrice = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  /** A relative change, held in hundredths of a basis point. */
  bps: number;
};

/** A hook that an order declares, and what became of it. */
type ListedHook = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  stage: HookStage;
  target: Address;
  status: HookStatus;
  /** The owner signed for it, but the orderbook did not pass it on to solvers. */
  never_asked: boolean;
};

/** Whether a hook runs before or after its order's trade. */
type HookStage = "pre" | "post";

/** What became of a hook. */
type HookStatus = "succeeded" | "failed" | "included" | "gas_unchecked" | "not_required" | "short_of_gas" | "unconfirmed" | "missing";

/** A wrapper that an order requires, and what became of it. */
type ListedWrapper = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  address: Address;
  status: WrapperStatus;
};

/** What became of a required wrapper. */
type WrapperStatus = "ran" | "included" | "unconfirmed" | "skipped";

/** How safe a block is from a reorganisation, by the node's `finalized` and `safe` tags. */
type Finality = "finalized" | "safe" | "recent" | "unknown";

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

/** What a finding rests on, strongest first. */
type Basis = "recomputed" | "chain" | "api";

/** One response that a report rests on. */
type Citation = {
  kind: string;
  ref: string;
  sha256: string;
  bytes: number;
  fetched_at: string;
};

/** One request and what each endpoint answered. */
type Exchange = {
  request: Query;
  responses: Response[];
  /** Why some endpoints gave none. */
  failure: string | null;
};

/** A question, apart from the endpoint that will answer it. Bundles store these. */
type Query = {
  service: "rpc";
  nodes: Nodes;
  method: string;
  params: string;
} | {
  service: "api";
  network: Network;
  env: Env;
  path: string;
  body?: string | null;
} | {
  service: "bucket";
  network: Network;
  env: Env;
  auction_id: number;
};

/** Which nodes to ask. */
type Nodes = "given" | {
  of: Network;
} | {
  witnesses: Network;
};

/** One endpoint's answer. */
type Response = {
  source: string;
  /** Tells apart sources whose redacted names are alike. */
  endpoint: number;
  custom: boolean;
  fetched_at: string;
  status: number;
  /** A body's hash, which is worked out only if the bundle is written. */
  sha256: string;
  /** A body that is shared with the session until it is written. */
  body: string;
};
