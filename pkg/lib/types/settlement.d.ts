import type { Amount, Hex, OrderKind, SigningScheme } from "./common.js";

/** One `settle()` call. Decoding does not show that it was sent, or that it succeeded. */
export interface DecodedSettlement {
  /** Found inside a call to another contract. */
  embedded: boolean;
  auction_id: number | null;
  trades: DecodedTrade[];
  interactions: { stage: "pre" | "intra" | "post"; target: Hex; value: Amount; calldata: Hex }[];
}

/** What can be `null` is so where the contract would refuse the signature or the prices. */
export interface DecodedTrade {
  uid: Hex | null;
  owner: Hex | null;
  receiver: Hex | null;
  /** The signed fee included. */
  executed_sell: Amount | null;
  executed_buy: Amount | null;
  kind: OrderKind;
  partially_fillable: boolean;
  sell_token: Hex;
  buy_token: Hex;
  signed_sell: Amount;
  signed_buy: Amount;
  signed_fee: Amount;
  valid_to: number;
  app_data: Hex;
  signing_scheme: SigningScheme;
}
