"""The backtester beside cow-backtester, on the loopback world of the reference folder.

    python3 bench/backtest.py [--quick] [parity] [cpu] [memory] [latency] [losses]

parity   every key of cow-backtester's rows, in every solver mode
cpu      300 auctions of 1,400 orders, with a cold cache and with none
memory   3,000 such auctions, and 300 of 5,600 orders
latency  wall time when every request takes 50 ms
losses   `cowitness losses` on 50,000 rows, in each of which an order is lost

All five take about a quarter of an hour, nearly all of it cow-backtester's. --quick uses a tenth of
the auctions, where start-up weighs more.
"""

import argparse
import hashlib
import json
import sys
import tempfile
import time
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import (
    Command,
    Run,
    binary,
    measure,
    median,
    meets,
    peer,
    print_table,
    reference,
    server,
)

World = dict[str, Any]

OURS, THEIRS = "cowitness", "cow-backtester"
# Our runs are short enough for noise to matter, so the middle one of these counts.
REPEATS = 3
FIRST_AUCTION, IDS_PER_AUCTION = 8339027, 7
MODES = (
    *("empty", "winner", "hex", "better", "worse", "limit", "garbage", "invalid", "fee-pad"),
    *("no-route", "no-fee", "no-id", "same-id", "stranger", "http-500", "bad-json", "bad-schema"),
    *("error", "slow-1100"),
)
# The tool's own version and wording, and what depends on the moment.
UNCOMPARED = {"v", "age_hours", "replay_deadline", "latency_ms", "original_budget_upper_basis"}
UNCOMPARED |= {"caveats"}
# cow-backtester understates a wrapped settlement, which moves these keys of its row.
CORRECTED = {"surplus_wei", "fee_wei", "winner_surplus_wei", "winner_fee_wei", "baseline_quality"}


@contextmanager
def world(*options: object) -> Iterator[World]:
    script = reference("tools", "backtest_world.py")
    fixtures = reference("vectors", "arbitrum_8339027")
    with server([sys.executable, script, fixtures, *map(str, options)]) as info:
        yield info


def command(tool: str, info: World) -> Command:
    window = ["--from-block", str(info["from_block"]), "--to-block", str(info["to_block"])]
    common = ["--rpc-url", info["rpc"], *window, "--json-out", "rows.jsonl", "--quiet"]
    if tool == THEIRS:
        return [*peer(THEIRS, api=info["api"], bucket=info["bucket"]), *common]
    services = ["--api-url", info["api"], "--bucket-url", info["bucket"], "--no-public-endpoints"]
    return [binary().resolve(), "backtest", *services, *common]


def run(tool: str, info: World, *flags: str) -> tuple[Run, list[Any]]:
    """One run in a fresh folder, so with a cold cache. It must give a row for every auction."""
    with tempfile.TemporaryDirectory() as folder:
        result = measure([*command(tool, info), *flags], cwd=Path(folder))
        lines = [json.loads(line) for line in Path(folder, "rows.jsonl").read_bytes().splitlines()]
    if len(lines) != info["expected"]["auctions"] + 1:
        raise SystemExit(f"{tool} wrote {len(lines)} lines:\n{result.stdout.decode()}")
    return result, lines


def readiness(tool: str, info: World, *flags: str) -> Run:
    return run(tool, info, "--solver-url", info["solver"], "--compete", "--readiness", *flags)[0]


def get(url: str) -> bytes:
    with urllib.request.urlopen(url) as response:
        return bytes(response.read())


def differences(theirs: Any, ours: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The places where one of cow-backtester's values is not ours."""
    if isinstance(theirs, dict) and isinstance(ours, dict) and path[2:] != ("invalid",):
        for key in theirs.keys() - UNCOMPARED:
            yield from differences(theirs[key], ours.get(key, ...), (*path, key))
        extra = {
            "flags",
            "field_rank",
            "solve_error",
            "rank_combined",
        } & ours.keys() - theirs.keys()
        yield from ((*path, key) for key in extra)
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for their_item, our_item in zip(theirs, ours, strict=True):
            yield from differences(their_item, our_item, path)
    elif theirs != ours or type(theirs) is not type(ours):
        yield path


def parity(scale: int) -> bool:
    compared, corrected, wrong = 0, 0, 0
    with world("--auctions", max(10, 30 // scale), "--orders", 60) as info:
        named = ((f"{info['base']}/solver/{mode}", mode) for mode in MODES)
        solvers = [word for url, m in named for word in ("--solver-url", url, "--solver-name", m)]
        full = ["--compete", "--verify-api", "--clamp-validto", "--self-address", "0x" + "a1" * 20]
        for flags in (
            [],
            [*solvers, "--solve-timeout", "1"],
            [*solvers, *full, "--solve-timeout=1"],
        ):
            theirs, ours = (run(tool, info, *flags)[1] for tool in (THEIRS, OURS))
            for their_line, our_line in zip(theirs, ours, strict=True):
                compared += 1
                is_wrapped = any(tx["entry"] == "wrapper" for tx in our_line.get("winner_txs", []))
                for path in differences(their_line, our_line):
                    if is_wrapped and path[-1] in CORRECTED and path[0] != "solvers":
                        corrected += 1
                    else:
                        wrong += 1
                        print(f"differs: auction {their_line.get('auction_id')} {'.'.join(path)}")
    print(f"\nParity: {compared} lines, {len(MODES)} solver modes; {corrected} values of wrapped")
    print(f"settlements are corrected, and {wrong} others differ.")
    return wrong == 0


def floor(info: World) -> float:
    """The CPU seconds that zlib and OpenSSL take merely to inflate and hash every body."""
    spent = 0.0
    for index in range(info["expected"]["auctions"]):
        auction = FIRST_AUCTION + index * IDS_PER_AUCTION
        served = get(f"{info['bucket']}/prod/{info['chain']}/auction/{auction}.json")
        start = time.process_time()
        hashlib.sha256(zlib.decompress(served, wbits=31, bufsize=4 << 20)).digest()
        spent += time.process_time() - start
    return spent


def cpu(scale: int) -> bool:
    auctions, met = 300 // scale, []
    with world("--auctions", auctions) as info:
        least = floor(info)
        for title, flags, target in (("cold cache", [], 20), ("no cache", ["--no-cache"], 10)):
            theirs = readiness(THEIRS, info, *flags)
            get(f"{info['base']}/stats?reset")
            ours = median([readiness(OURS, info, *flags) for _ in range(REPEATS)])
            requests = json.loads(get(f"{info['base']}/stats"))["http.api"] / REPEATS
            print_table(f"{auctions} auctions, {title}", {OURS: ours, THEIRS: theirs})
            met.append(meets("times less CPU", theirs.cpu / ours.cpu, at_least=target))
            met.append(meets("peak MiB", ours.peak_mib, at_most=150))
            met.append(meets("API requests an auction", requests / auctions, at_most=2))
            print(f"times the {least:.2f} s of only inflating and hashing: {ours.cpu / least:.2f}")
    return all(met)


def memory(scale: int) -> bool:
    met = []
    for auctions, orders, limit in ((3000 // scale, 1400, 150), (300 // scale, 5600, 400)):
        with world("--auctions", auctions, "--orders", orders) as info:
            ours = readiness(OURS, info, "--no-cache")
        print_table(f"{auctions} auctions of {orders} orders, no cache", {OURS: ours})
        met.append(meets("peak MiB", ours.peak_mib, at_most=limit))
    return all(met)


def latency(scale: int) -> bool:
    with world("--auctions", 300 // scale, "--latency-ms", 50) as info:
        runs = {tool: readiness(tool, info) for tool in (OURS, THEIRS)}
    print_table(f"{300 // scale} auctions, cold cache, 50 ms a request", runs)
    return meets("times less wall time", runs[THEIRS].wall / runs[OURS].wall, at_least=5)


def losses(scale: int) -> bool:
    """The rows are those of a short run, repeated under new auction ids."""
    count = 50_000 // scale
    with world("--auctions", 50, "--orders", 60) as info:
        engine = f"{info['base']}/solver/worse"
        *rows, closing = run(OURS, info, "--solver-url", engine, "--compete", "--no-cache")[1]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        with path.open("w") as file:
            for index in range(count):
                row = {**rows[index % len(rows)], "auction_id": index}
                print(json.dumps(row, separators=(",", ":")), file=file)
            print(json.dumps(closing), file=file)
        ours = median([measure([binary(), "losses", path]) for _ in range(REPEATS)])
        size = path.stat().st_size / 2**20
    if f"in {count} auctions" not in " ".join(ours.stdout.decode().split()):
        raise SystemExit(f"not every row was counted:\n{ours.stdout.decode()}")
    print_table(f"losses of {count} rows, {size:.0f} MiB", {OURS: ours})
    return meets("seconds", ours.wall, at_most=5 / scale)


def main() -> int:
    parts = {part.__name__: part for part in (parity, cpu, memory, latency, losses)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="which to run (default: all)")
    parser.add_argument("--quick", action="store_true", help="a tenth of the auctions")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"unknown part {min(unknown)}; choose from {', '.join(parts)}")
    results = [parts[name](10 if options.quick else 1) for name in options.parts or parts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
