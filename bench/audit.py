"""The requests that a wallet's audit takes, fresh and from a cache, and its memory at ten times
the size.

Run `cargo build --release --workspace --bins` first. The full size is 10,000 fills, and `--quick`
takes 200. Filling the devnet takes most of the time.
"""

import argparse
import csv
import json
import tempfile
import threading
import urllib.error
import urllib.request
from collections import Counter
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from harness import QuietHandler, Run, binary, measure, meets, print_table, server, serving

# anvil calls a block finalized when it is this deep.
FINAL_DEPTH = 64
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url: str, body: bytes | None = None) -> tuple[int, bytes]:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    try:
        with OPENER.open(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()


def call(node: str, method: str, *params: Any) -> Any:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.loads(fetch(node, json.dumps(request).encode())[1])["result"]


def counting(upstream: str, counts: Counter[str]) -> AbstractContextManager[str]:
    """Passes requests on, and counts them as `node` or `API`."""
    lock = threading.Lock()

    class Handler(QuietHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            with lock:
                counts["node" if self.path == "/rpc" else "API"] += 1
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            status, answer = fetch(upstream + self.path, body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_POST = do_GET

    return serving(Handler)


def wallet_of(devnet: dict[str, Any]) -> str:
    """The trader of the plain settlements. A `Trade` log has two topics, the second its owner."""
    receipt = call(devnet["node_url"], "eth_getTransactionReceipt", devnet["settlements"][0])
    return "0x" + str(receipt["logs"][0]["topics"][1][-40:])


def audit(origin: str, wallet: str, fills: int, folder: Path, *flags: str) -> Run:
    """Audits the newest `fills` fills into a ledger and a report, and checks that each passed."""
    command: list[str | Path] = [binary(), "audit", "--network", "base", "--owner", wallet]
    command += ["--since", "2026-01-01", "--limit", str(fills), *flags]
    command += ["--ledger", "ledger.csv", "--html", "report.html"]
    command += ["--rpc-url", f"{origin}/rpc", "--api-url", f"{origin}/cow"]
    run = measure(command, cwd=folder)
    with (folder / "ledger.csv").open(newline="") as ledger:
        verdicts = Counter(row["verdict"] for row in csv.DictReader(ledger))
    if verdicts != {"PASS": fills}:
        raise SystemExit(f"the ledger has {dict(verdicts)}, not {fills} fills that passed")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    fills = 200 if parser.parse_args().quick else 10_000
    counts: Counter[str] = Counter()
    with (
        server([binary("devnet"), "0", str(fills)]) as devnet,
        counting(devnet["rpc_url"].removesuffix("/rpc"), counts) as origin,
        tempfile.TemporaryDirectory() as scratch,
    ):
        call(devnet["node_url"], "anvil_mine", FINAL_DEPTH)
        wallet, folder = wallet_of(devnet), Path(scratch)
        tenth = audit(origin, wallet, fills // 10, folder)
        counts.clear()
        fresh = audit(origin, wallet, fills, folder, "--cache-dir", "cache")
        first = counts.copy()
        counts.clear()
        cached = audit(origin, wallet, fills, folder, "--cache-dir", "cache")
    runs = {f"{fills // 10:,} fills": tenth, f"{fills:,} fills": fresh, "The same, cached": cached}
    print_table("cowitness audit of one wallet, one fill a settlement", runs)
    print(f"\nRequests: {dict(first)}; cached: {dict(counts)}")
    met = [
        meets("API requests for 100 settlements", 100 * first["API"] / fills, at_most=120),
        meets("node requests for 100 settlements", 100 * first["node"] / fills, at_most=500),
        meets("all requests for 100, cached", 100 * counts.total() / fills, at_most=30),
        meets(
            "times the memory at ten times the fills", fresh.peak_mib / tenth.peak_mib, at_most=1.5
        ),
    ]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
