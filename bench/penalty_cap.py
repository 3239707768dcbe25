#!/usr/bin/env python3
"""Races the penalty-cap replay against cow-certify's, on a mainnet-sized body in a local bucket."""

import argparse
import gzip
import json
import random
from functools import partial
from typing import Any

import harness

AUCTION = 12_000_000
ORDERS, TOKENS = 5_600, 1_500
TARGET = 10
USDC = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"
USDC_PRICE = 404_690_221_312_845_436_621_422_592
BOUND = 20 * 10**6 * USDC_PRICE // 10**18

Json = dict[str, Any]


def hexadecimal(rng: random.Random, size: int) -> str:
    return "0x" + rng.randbytes(size).hex()


def order(rng: random.Random, prices: dict[str, int], ppm: int) -> Json:
    """An order with every field of a real one, worth between 0.001 and 100 ETH."""
    sell, buy = rng.sample(list(prices), 2)
    worth = int(10 ** rng.uniform(15, 20))
    amounts = {token: worth * 10**18 // prices[token] for token in (sell, buy)}
    kind, valued = ("sell", sell) if rng.random() < 0.9 else ("buy", buy)
    volume = amounts[valued] * prices[valued] // 10**18
    owner, valid_to = hexadecimal(rng, 20), rng.randrange(1_790_000_000, 1_820_000_000)
    return {
        "uid": f"{hexadecimal(rng, 32)}{owner[2:]}{valid_to:08x}",
        "sellToken": sell,
        "buyToken": buy,
        "sellAmount": str(amounts[sell]),
        "fullSellAmount": str(amounts[sell]),
        "buyAmount": str(amounts[buy] * 10_002 // 10_000),
        "fullBuyAmount": str(amounts[buy]),
        "penaltyCapNative": str(min(BOUND, volume * ppm // 10**6)),
        "validTo": valid_to,
        "kind": kind,
        "receiver": owner,
        "owner": owner,
        "partiallyFillable": rng.random() < 0.7,
        "preInteractions": [],
        "postInteractions": [],
        "sellTokenSource": "erc20",
        "buyTokenDestination": "erc20",
        "class": "limit",
        "appData": hexadecimal(rng, 32),
        "signingScheme": "eip712",
        "signature": hexadecimal(rng, 65),
    }


def body(ppm: int) -> bytes:
    """A gzipped auction whose caps were set at this factor. Mainnet's own is 400."""
    rng = random.Random(87)
    prices = {hexadecimal(rng, 20): int(10 ** rng.uniform(12, 19)) for _ in range(TOKENS - 1)}
    prices[USDC] = USDC_PRICE
    tokens = {
        address: {
            "decimals": 6 if address == USDC else 18,
            "symbol": f"T{index}",
            "referencePrice": str(price),
            "availableBalance": str(rng.randrange(10**20)),
            "trusted": index % 3 == 0,
        }
        for index, (address, price) in enumerate(prices.items())
    }
    orders = [order(rng, prices, ppm) for _ in range(ORDERS)]
    auction = {"id": str(AUCTION), "tokens": tokens, "orders": orders, "liquidity": []}
    return gzip.compress(json.dumps(auction, separators=(",", ":")).encode(), 6)


def differences(theirs: Any, ours: Any, path: str = "") -> list[str]:
    """The paths at which our report lacks or changes a value of theirs. Prose is left out."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        keys = [key for key in theirs if key != "detail"]
        pairs = [(key, theirs[key], ours.get(key, "missing")) for key in keys]
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        pairs = list(zip(range(len(ours)), theirs, ours, strict=True))
    else:
        return [] if theirs == ours else [path]
    return [found for key, a, b in pairs for found in differences(a, b, f"{path}/{key}")]


def compare(title: str, ppm: int, flags: list[str], rounds: int) -> bool:
    files = {f"/prod/mainnet/auction/{AUCTION}.json": body(ppm)}
    with harness.static_server(files) as url:
        flags = ["--network", "mainnet", "--penalty-cap", str(AUCTION), *flags]
        local = ["--no-public-endpoints", "--bucket-url", url]
        commands: dict[str, harness.Command] = {
            "cow-certify": [*harness.peer("cow-certify", api=url, bucket=url), *flags],
            "cowitness": [harness.binary("cow-certify"), *local, *flags],
        }
        code = 0 if ppm == 400 else 2
        timed = {name: partial(harness.measure, c, codes=[code]) for name, c in commands.items()}
        runs = harness.race(timed, rounds=rounds, warm_up=rounds > 1)
    harness.print_table(title, runs)
    theirs, ours = runs.values()
    if "--json" in flags:
        keys = ("config", "overall", "summary", "orders")
        expected = {key: value for key, value in json.loads(theirs.stdout).items() if key in keys}
        if wrong := differences(expected, json.loads(ours.stdout)):
            raise SystemExit(f"the reports differ in {len(wrong)} places, such as {wrong[:5]}")
        print("The two reports agree on every value of cow-certify's.")
    return harness.meets("Times faster", theirs.wall / ours.wall, at_least=TARGET)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="timed runs of each tool")
    rounds = parser.parse_args().rounds
    print(f"{ORDERS:,} orders and {TOKENS:,} tokens; medians of {rounds} whole runs")
    met = [
        compare("Every cap matches, as text", 400, [], rounds),
        compare("Every cap matches, as JSON", 400, ["--json"], rounds),
        # This one takes cow-certify many seconds.
        compare("The factor is retuned to 5 bps, as JSON (one run)", 500, ["--json"], 1),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
