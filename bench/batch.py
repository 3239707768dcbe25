"""A batch at 100 ms a request beside cow-certify, its memory at ten times the size, and a batch
in which three requests in ten fail.

Run `cargo build --release --workspace --bins` first. The one argument is the number of rows
(default 1000). Filling the devnet takes most of the time.
"""

import json
import random
import sys
import tempfile
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from harness import QuietHandler, Run, binary, measure, meets, peer, print_table, server, serving

LATENCY_MS = 100
PEER_ROWS = 20
FAILING = 0.3
FAILING_ROWS = 1000
FAULTS = [
    (502, b""),
    (429, b""),
    (403, b"<html>Blocked</html>"),
    (200, b"<html>Welcome</html>"),
    (404, b""),
    (200, b'{"jsonrpc":"2.0","id":1,"result":null}'),
    None,  # hang up
]


def batch(hashes: Sequence[str], origin: str, *flags: str) -> tuple[Run, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "list.csv").write_text("".join(f"base,{tx}\n" for tx in hashes))
        endpoints = ["--rpc-map", f"base={origin}/rpc", "--api-url", f"{origin}/cow"]
        command: list[str | Path] = [binary(), "batch", "list.csv", "--sleep", "0", *endpoints]
        run = measure([*command, *flags], codes=(0, 1, 3), cwd=Path(scratch))
        return run, json.loads(Path(scratch, "certs", "summary.json").read_text())


def peer_seconds_per_row(devnet: dict[str, Any]) -> float:
    """Its runner takes rows one after another, so a row costs one run less the start-up."""
    command = peer("cow-certify", api=devnet["api_url"], bucket=devnet["bucket_url"])
    flags = ["--network", "base", "--json", "--rpc-url", devnet["rpc_url"]]
    costs = [
        measure([*command, *flags, tx]).wall - measure([*command, "--help"]).wall
        for tx in devnet["settlements"][:PEER_ROWS]
    ]
    # The runner may well spare the chain-id request that a single run makes.
    return sum(costs) / len(costs) - LATENCY_MS / 1000


def flaky(upstream: str) -> AbstractContextManager[str]:
    dice = random.Random(87)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    class Handler(QuietHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            answer = dice.choice(FAULTS) if dice.random() < FAILING else self.forward(body)
            if answer:
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(answer[1])

        do_POST = do_GET

        def forward(self, body: bytes | None) -> tuple[int, bytes]:
            try:
                with opener.open(upstream + self.path, body) as response:
                    return response.status, response.read()
            except urllib.error.HTTPError as refusal:
                return refusal.code, refusal.read()

    return serving(Handler)


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with server([binary("devnet"), str(LATENCY_MS), str(rows * 10)]) as devnet:
        hashes, origin = devnet["settlements"], devnet["rpc_url"].removesuffix("/rpc")
        per_row = peer_seconds_per_row(devnet)
        runs = {}
        for count in (rows, rows * 10):
            runs[f"{count:,} rows"], summary = batch(hashes[-count:], origin)
            if summary["verdicts"]["PASS"] != count:
                raise SystemExit(f"not every row passed: {summary['verdicts']}")
        print_table(f"cowitness batch; cow-certify takes {per_row:.2f} s a row", runs)
        met = [
            meets(f"times faster at {name}", per_row * count / run.wall, at_least=30)
            for count, (name, run) in zip((rows, rows * 10), runs.items(), strict=True)
        ]
        met += [meets(f"MiB at {name}", run.peak_mib, at_most=100) for name, run in runs.items()]

        with flaky(origin) as unreliable:
            exposed = hashes[-FAILING_ROWS:]
            run, summary = batch(exposed, unreliable, "--concurrency", "64")
        print(f"\n{FAILING:.0%} failing: {summary['verdicts']}, {summary['errors']} errors")
        print(f"in {run.wall:.0f} s")
        met.append(meets("violations", summary["verdicts"]["VIOLATION"], at_most=0))
        met.append(meets("rows in the summary", len(summary["rows"]), at_least=len(exposed)))
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
