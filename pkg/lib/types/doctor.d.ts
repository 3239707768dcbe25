// Generated from the Rust types: see docs/formats.md.
export type { Diagnosis };

/** What each service of one chain supports. */
type Diagnosis = {
  doctor_version: number;
  tool_version: string;
  network: Network;
  services: Service[];
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** What one service supports. */
type Service = {
  name: string;
  probes: Probe[];
};

/** One feature that was tried, and what was seen. */
type Probe = {
  feature: string;
  status: Status;
  detail: string;
};

/** Whether a feature works. */
type Status = "works" | "broken" | "lacking" | "untried";
