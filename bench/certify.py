"""One certificate at 200 ms a request, beside cow-certify.

Run `cargo build --release --workspace --bins` first.
"""

import json
from collections.abc import Callable

from harness import Run, binary, measure, meets, peer, print_table, race, server

LATENCY_MS = 200
ROUNDS = 5


def main() -> None:
    with server([binary("devnet"), str(LATENCY_MS)]) as devnet:
        scenarios = {scenario["name"]: scenario for scenario in devnet["scenarios"]}
        common = ["--network", "base", "--json", "--rpc-url", devnet["rpc_url"]]
        ours = [binary("cow-certify"), *common, "--api-url", devnet["api_url"]]
        theirs = [*peer("cow-certify", api=devnet["api_url"], bucket=devnet["bucket_url"]), *common]

        def contenders(subject: list[str]) -> dict[str, Callable[[], Run]]:
            return {
                "cow-certify": lambda: measure([*theirs, *subject]),
                "cowitness": lambda: measure([*ours, *subject]),
            }

        cases = [
            ("One order, from its hash", [scenarios["direct"]["tx"]], 2, 3),
            ("Ten orders, from the hash", [scenarios["ten-orders"]["tx"]], 2, 15),
            ("One order, from its uid", ["--order", scenarios["direct"]["order_uids"][0]], 3, 0),
        ]
        met = []
        for title, subject, trips, speedup in cases:
            runs = race(contenders(subject), rounds=ROUNDS)
            if any(json.loads(run.stdout)["overall"] != "PASS" for run in runs.values()):
                raise SystemExit("the two tools do not both give PASS")
            print_table(title, runs)
            wall = runs["cowitness"].wall
            # Each dependent round trip adds one whole latency.
            met.append(meets("round trips", wall * 1000 // LATENCY_MS, at_most=trips))
            ratio = runs["cow-certify"].wall / wall
            if speedup:
                met.append(meets("times faster", ratio, at_least=speedup))
            else:
                print(f"times faster: {ratio:.1f}")
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
