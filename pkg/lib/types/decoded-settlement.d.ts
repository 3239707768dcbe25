// Generated from the Rust types: see docs/formats.md.
export type { DecodedSettlement };

/** One `settle()` call. It serializes with amounts as decimal strings. */
type DecodedSettlement = {
  /** Found inside a call to another contract, which may or may not have made it. */
  embedded: boolean;
  auction_id: number | null;
  trades: Trade[];
  interactions: Interaction[];
};

type Trade = {
  /** This and the next three are `null` where the contract would refuse the signature or prices. */
  uid: `0x${string}` | null;
  owner: Address | null;
  executed_sell: Amount | null;
  executed_buy: Amount | null;
  kind: Kind;
  partially_fillable: boolean;
  sell_token: Address;
  buy_token: Address;
  signed_sell: Amount;
  signed_buy: Amount;
  signed_fee: Amount;
  receiver: Address | null;
  valid_to: number;
  app_data: FixedBytes;
  signing_scheme: Scheme;
};

/** hexadecimal string */
type Address = `0x${string}`;

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

type Kind = "sell" | "buy";

/** hexadecimal string */
type FixedBytes = `0x${string}`;

type Scheme = "eip712" | "ethsign" | "eip1271" | "presign";

type Interaction = {
  stage: "pre" | "intra" | "post";
  target: Address;
  value: Amount;
  calldata: `0x${string}`;
};
