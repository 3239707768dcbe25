// Generated from the Rust types: see docs/formats.md.
export type { AuctionAudit } from "./auction-audit.js";
export type { AuditLine } from "./audit-line.js";
export type { BacktestLine } from "./backtest-line.js";
export type { BacktestComparison } from "./backtest-comparison.js";
export type { BatchSummary } from "./batch-summary.js";
export type { Bundle } from "./bundle.js";
export type { Certificate } from "./certificate.js";
export type { DecodedSettlement } from "./decoded-settlement.js";
export type { Diagnosis } from "./doctor.js";
export type { PenaltyCapReport } from "./penalty-cap-report.js";
export type { PenaltyCapVectors } from "./penalty-cap-vectors.js";
export type { ResponseCheck } from "./response-check.js";
export type { WatchPosition } from "./watch-position.js";
export type { WebhookAlert } from "./webhook-alert.js";
