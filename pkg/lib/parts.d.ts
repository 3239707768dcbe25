// Names for the parts of results. Their shapes are generated, in types/.
import type {
  AuctionAudit,
  AuditLine,
  Certificate,
  DecodedSettlement,
  OrderReport,
  PenaltyCapReport,
  ResponseCheck,
} from "./types/index.js";

/** An address, a hash, an order uid or bytes, in lower case. */
export type Hex = `0x${string}`;

/** A whole number of atoms or wei, in decimal. `BigInt(amount)` is exact. */
export type Amount = string;

export type Network = Certificate["subject"]["network"];
/** CoW Protocol's two deployments. They number auctions independently. */
export type Env = AuctionAudit["subject"]["env"];

/** What every report holds. */
export type ReportBase = Pick<
  Certificate,
  "schema_version" | "tool_version" | "not_verifiable" | "evidence" | "disclaimer" | "reproduce"
>;
/** A response that a result rests on. */
export type Citation = Certificate["evidence"][number];

/** VIOLATION needs proof. Missing, malformed or conflicting data is UNCERTAIN. */
export type Verdict = Certificate["overall"];
/** One check's finding. Testing `check` narrows it to that check's own keys. */
export type Finding = Certificate["checks"][number];
/** The keys that each check adds where it has them. */
export type CheckDetails = {
  [One in Finding as One["check"]]: Required<
    Omit<One, "check" | "verdict" | "detail" | "rests_on">
  >;
};
export type Interaction = CheckDetails["C13.interactions"]["interactions"][number];
/** One trade. The signed terms are absent where the order could not be read. */
export type Receipt = CheckDetails["C10.order-ledger"]["orders"][number];
export type SignedTerms = Sometimes<Receipt>;
/** Its `symbol` is whatever its contract says: show it as text, never as markup. */
export type Token = Receipt["sell_token"];
/** Where a trade's value went. Every amount is in `token`. */
export type Money = NonNullable<Receipt["money"]>;
/** An amount, or why there is none. */
export type Figure = Money["surplus"];
/** Another price, applied to this fill's size. */
export type Comparison = NonNullable<Money["quote"]>;
/** Whether the API published the fee policies, or they follow from the fee schedule. */
export type PolicySource = Money["policy_source"];

/** What a settlement did for one order. */
export type OrderOutcome = Certificate["outcomes"][number];
export type OrderFill = OrderReport["fills"][number];
export type TwapPart = NonNullable<OrderReport["parts"]>[number];
export type UnfilledCause = OrderReport["unfilled_causes"][number]["cause"];
/** The figures of an audit, as in the last line of `cowitness audit --json`. */
export type AuditSummary = Extract<AuditLine, { statement: unknown }>;

export type DecodedTrade = DecodedSettlement["trades"][number];
export type OrderKind = DecodedTrade["kind"];
export type SigningScheme = DecodedTrade["signing_scheme"];

/** How the auctioneer's record compares with the rules. It accuses no solver. */
export type AuctionVerdict = AuctionAudit["overall"];
export type Bid = AuctionAudit["bids"][number];
export type BidOrder = Bid["orders"][number];
export type Reward = AuctionAudit["rewards"][number];

/** A difference is a finding about the auctioneer's configuration, never a solver's violation. */
export type CapVerdict = PenaltyCapReport["overall"];
export type CapConfig = PenaltyCapReport["config"];
export type CapOrder = PenaltyCapReport["orders"][number];
export type CapFigures = Sometimes<CapOrder>;
export type CapRegime = CapFigures["regime"];
export type CapFlag = CapOrder["flags"][number];
/** Each amount comes twice: as a number, which JavaScript rounds, and exactly, under `<key>_str`. */
export type Amounts<Key extends string> = Record<Key, number | null> &
  Record<`${Key}_str`, Amount | null>;

export type ResponseOutcome = ResponseCheck["outcome"];
export type CheckedSolution = NonNullable<ResponseCheck["solutions"]>[number];
/** What stands behind a solution's prices. */
export type Proof = NonNullable<CheckedSolution["proof"]>;
export type CheckedTrade = NonNullable<CheckedSolution["trades"]>[number];
/** An order whose fee policies are `unknown` is scored without them. */
export type FeeSource = CheckedTrade["fee_policies"];
export type OrderLabel = CheckedTrade["order"];

/** The keys that `Whole` has only sometimes, as they are when it has them. */
export type Sometimes<Whole> = {
  [Key in keyof Whole as undefined extends Whole[Key] ? Key : never]-?: Whole[Key];
};
