// A user's program. It is copied beside the installed tarball, compiled and run.
import { CowitnessError, certify, type FetchOptions, type Verdict } from "cowitness";

export async function describe(subject: string, options: FetchOptions): Promise<string> {
  try {
    const { certificate } = await certify(subject, options);
    const verdict: Verdict = certificate.overall;
    // @ts-expect-error A result is not `any`.
    certificate.verdict;
    const receipts = certificate.checks.flatMap((finding) =>
      finding.check === "C10.order-ledger" ? (finding.orders ?? []) : [],
    );
    return `${verdict} ${receipts.map((receipt) => BigInt(receipt.executed_buy)).join()}`;
  } catch (error) {
    if (error instanceof CowitnessError) return error.code;
    throw error;
  }
}
