import type {
  Amount,
  Env,
  Hex,
  Network,
  OrderKind,
  PolicySource,
  ReportBase,
  SigningScheme,
  Token,
} from "./common.js";

/** VIOLATION needs proof. Missing, malformed or conflicting data is UNCERTAIN. */
export type Verdict = "PASS" | "UNCERTAIN" | "VIOLATION";

export interface Certificate extends ReportBase {
  subject: {
    network: Network;
    chain_id: number;
    tx_hash: Hex;
    auction_id?: number | null;
    status_ok: boolean | null;
    start_block?: number | null;
    deadline_block?: number | null;
    env: Env | null;
    solver: Hex | null;
    sender: Hex;
    block_number: number | null;
    block_hash: Hex | null;
    block_time: string | null;
    order_uid?: Hex;
    /** Every settlement of that order, newest first. */
    order_fills?: { tx_hash: Hex; block_number: number | null }[];
  };
  overall: Verdict;
  /** The verdict in one plain sentence. */
  summary: string;
  checks: Finding[];
  /** What a trader should know although it changes no verdict. */
  warnings: string[];
  /** Why the checks against the auction could not run. */
  api_error: string | null;
  custom_endpoints: string[];
}

/** One check's finding. Testing `check` narrows it to that check's own keys. */
export type Finding = {
  [Id in keyof CheckDetails]: {
    check: Id;
    verdict: Verdict | "INFO";
    detail: string;
    rests_on: ("recomputed" | "chain" | "api")[];
  } & Partial<CheckDetails[Id]>;
}[keyof CheckDetails];

/** The keys that each check adds where it has them. */
export interface CheckDetails {
  "C0.settlement-shape": { route: string };
  "C1.auction-binding": {
    auction_id: number | null;
    api_auction_id: number | null;
    suffix_len: number;
  };
  "C2.winner-legitimacy": object;
  "C3.solution-fidelity": {
    orders: number;
    missing_uids: Hex[];
    extra_uids: Hex[];
    unlisted_uids: Hex[];
  };
  "C4.limit-compliance": { violating_uids: Hex[] };
  "C5.surplus-delivered": { delivered_surplus_native: Amount; reported_score: Amount };
  "C6.timeliness": { landed_block: number; deadline_block: number; late_by_blocks: number };
  "C7.competition-context": {
    solutions: number;
    distinct_solvers: number;
    filtered_out: number;
    winners: number;
    score: Amount;
    reference_score: Amount;
    margin: Amount;
  };
  "C8.execution-status": {
    reverted: boolean;
    revert_reason: string | null;
    witnesses: string[];
    receipt_missing: boolean;
  };
  "C9.solver-authorization": { caller: Hex; authorized: boolean | null };
  "C10.order-ledger": { orders: Receipt[] };
  "C11.receiver-delivery": object;
  "C12.order-authenticity": { mismatches: { uid: Hex; fields: string[] }[] };
  "C13.interactions": { interactions: Interaction[] };
  "C14.price-vs-mid": { per_order: { uid: Hex; bps: number | null }[] };
  "C15.settlement-buffer": { net_deltas: Record<Hex, Amount> };
  "C16.signatures": object;
  "C17.score": {
    recomputed_score: Amount | null;
    reported_score: Amount;
    policy_source: PolicySource;
    lower_bound: Amount;
  };
  "C18.hooks": { hooks: { uid: Hex; stage: "pre" | "post"; target: Hex; status: string }[] };
  "C19.winner-selection": { discrepancies: string[] };
  "C20.finality": { finality: "finalized" | "safe" | "recent" | "unknown" };
}

export interface Interaction {
  stage: "pre" | "intra" | "post";
  target: Hex;
  value: Amount;
  selector: Hex | null;
  calldata_bytes: number;
  role: string;
  approval?: { spender: Hex; amount: Amount; unlimited: boolean };
}

/** One trade. The signed terms are absent where the order could not be read. */
export interface Receipt extends Partial<SignedTerms> {
  uid: Hex;
  owner: Hex;
  /** The owner, or for EthFlow the user whom the API names. */
  trader: Hex | null;
  eth_flow: boolean;
  /** Brought by the solver, not a trader's order. */
  liquidity: boolean;
  sell_token: Token;
  buy_token: Token;
  executed_sell: Amount;
  executed_buy: Amount;
  executed_sell_human: string | null;
  executed_buy_human: string | null;
  executed_price: string | null;
  fee_atoms: Amount;
  reference_bps: number | null;
  money: Money | null;
}

export interface SignedTerms {
  kind: OrderKind;
  partially_fillable: boolean;
  signed_sell: Amount;
  signed_buy: Amount;
  valid_to: number;
  valid_to_utc: string;
  app_data: Hex;
  limit_price: string | null;
  fill_fraction: string | null;
  surplus_atoms: Amount | null;
  surplus_token: string | null;
  limit_atoms: Amount | null;
  receiver: Hex;
  signing_scheme: SigningScheme | null;
}

/** Where a trade's value went. Every amount is in `token`. */
export interface Money {
  token: Token;
  surplus: Figure;
  protocol_fee: Figure;
  partner_fee: Figure;
  /** The two together, which can be known when the split is not. */
  policy_fees: Figure;
  /** It rests on the solver's own prices. */
  network_fee: Figure;
  short_of_bid: boolean;
  policy_source: PolicySource;
  fees_estimated: boolean;
  quote: Comparison | null;
  rival_bids: (Comparison & {
    solver: Hex | null;
    ranking: number | null;
    filtered_out: boolean;
  })[];
}

/** An amount, or why there is none. */
export interface Figure {
  atoms: Amount | null;
  /** In token units, exactly. */
  units: string | null;
  /** In wei, at the auction's price. */
  native: Amount | null;
  not_computable?: string;
}

/** Another price, applied to this fill's size. */
export interface Comparison {
  atoms: Amount;
  /** How much better the real fill was; negative if it was worse. */
  advantage_atoms: Amount;
  advantage_bps: number | null;
}
