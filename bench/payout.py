"""A payout statement over 40,000 made auctions: requests, memory, a cached rerun, and a kill.

One solver of five is the team. It never sends one win in ten. The records list 200 open orders and
50 prices, and their fees follow no built-in schedule.
"""

import argparse
import bisect
import json
import subprocess
import tempfile
import time
from collections import Counter
from functools import cache
from typing import Any

from harness import Command, QuietHandler, binary, measure, meets, print_table, serving

SETTLEMENT = "0x9008d19f58aabd9ed0d60971565aa8510560ab41"
WETH = "0x4200000000000000000000000000000000000006"
USDC = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
TRADER = "0x" + "a1" * 20
SOLVERS = [f"0x{number:040x}" for number in range(0x5001, 0x5006)]
TEAM = SOLVERS[0]
ETH, USD = 10**18, 10**6
PRICES = {WETH: ETH, USDC: 5 * 10**26, **{f"0x{n:040x}": ETH for n in range(1, 49)}}
LIMIT, BOUGHT, VOLUME_FEE = 1980 * USD, 1996 * USD, 0.001
VALID_TO = 2_000_000_000
FIRST_ID, FIRST_BLOCK, FIRST_TIME, BLOCKS_APART = 9_000_000, 10_000, 1_790_035_200, 5
ORDER_TYPE = 0xD5A25BA2E97094AD7D83DC28A6572DA797D6B3E7FC6663BD93EFB789FC17E489


def keccak(data: bytes) -> int:
    def turned(lane: int, by: int) -> int:
        return (lane << by % 64 | lane >> 64 - by % 64) & (1 << 64) - 1

    padded = bytearray(data + b"\x01" + bytes(-(len(data) + 1) % 136))
    padded[-1] |= 0x80
    state = [0] * 25
    for start in range(0, len(padded), 136):
        for i in range(17):
            state[i] ^= int.from_bytes(padded[start + 8 * i : start + 8 * i + 8], "little")
        register = 1
        for _ in range(24):
            sums = [
                state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20]
                for x in range(5)
            ]
            state = [
                v ^ sums[(i - 1) % 5] ^ turned(sums[(i + 1) % 5], 1) for i, v in enumerate(state)
            ]
            x, y, lane = 1, 0, state[1]
            for step in range(24):
                x, y = y, (2 * x + 3 * y) % 5
                lane, state[x + 5 * y] = (
                    state[x + 5 * y],
                    turned(lane, (step + 1) * (step + 2) // 2),
                )
            state = [
                v ^ ~state[i - i % 5 + (i + 1) % 5] & state[i - i % 5 + (i + 2) % 5]
                for i, v in enumerate(state)
            ]
            for bit in range(7):
                register = (register << 1 ^ (register >> 7) * 0x71) % 256
                state[0] ^= (register >> 1 & 1) << (1 << bit) - 1
    return int.from_bytes(b"".join(lane.to_bytes(8, "little") for lane in state[:4]), "big")


def words(*values: int | str) -> str:
    return "".join(f"{int(it, 16) if isinstance(it, str) else it:064x}" for it in values)


@cache
def hashed(text: str) -> int:
    return keccak(text.encode())


@cache
def uid(number: int) -> str:
    kind = "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
    domain = words(hashed(kind), hashed("Gnosis Protocol"), hashed("v2"), 8453, SETTLEMENT)
    terms = words(ORDER_TYPE, WETH, USDC, 0, ETH, LIMIT, VALID_TO + number, 0, 0)
    terms += words(hashed("sell"), 0, hashed("erc20"), hashed("erc20"))
    digest = keccak(
        bytes.fromhex("1901" + words(*(keccak(bytes.fromhex(it)) for it in (domain, terms))))
    )
    return f"0x{digest:064x}{TRADER[2:]}{VALID_TO + number:08x}"


def order(order_uid: str) -> dict[str, Any]:
    return {
        "uid": order_uid, "owner": TRADER, "sellToken": WETH, "buyToken": USDC, "kind": "sell",
        "sellAmount": str(ETH), "buyAmount": str(LIMIT), "validTo": int(order_uid[-8:], 16),
        "appData": "0x" + words(0), "fullAppData": "{}", "feeAmount": "0", "class": "limit",
        "partiallyFillable": False, "signingScheme": "presign", "status": "fulfilled",
    }  # fmt: skip


def fee(bought: int) -> int:
    return bought * round(VOLUME_FEE / (1 - VOLUME_FEE) * 1e18) // ETH


def topic(signature: str) -> str:
    return "0x" + words(hashed(signature))


class World:
    """Auction number n starts at its own block, and its settlement lands in the next."""

    OPEN_ORDERS = 200

    def __init__(self, auctions: int) -> None:
        self.auctions = auctions
        self.last_block = self.start(auctions)
        self.head = self.last_block + 100
        self.own = [n for n in range(0, auctions, 5) if self.has_landed(n)]
        self.uids = [uid(number) for number in range(self.OPEN_ORDERS)]
        self.requests: Counter[str] = Counter()

    @staticmethod
    def start(number: int) -> int:
        return FIRST_BLOCK + BLOCKS_APART * number

    @staticmethod
    def id_of(number: int) -> int:
        """One id in 51 has no record."""
        return FIRST_ID + number + number // 50

    def number_of(self, auction_id: int) -> int | None:
        pages, rest = divmod(auction_id - FIRST_ID, 51)
        number = 50 * pages + rest
        return number if rest < 50 and 0 <= number < self.auctions else None

    def has_landed(self, number: int) -> bool:
        return 0 <= number < self.auctions and number % 50 != 45

    @staticmethod
    def hash_of(number: int) -> str:
        return f"0x{'ab' * 24}{number:016x}"

    def record(self, number: int) -> dict[str, Any]:
        def bid(rank: int) -> dict[str, Any]:
            bought = BOUGHT - rank * USD // 2
            offer = {"id": self.uids[number % self.OPEN_ORDERS], "sellToken": WETH, "buyToken": USDC,
                     "sellAmount": str(ETH), "buyAmount": str(bought)}  # fmt: skip
            is_linked = rank == 0 and self.has_landed(number)
            return {"solverAddress": SOLVERS[(number + rank) % 5], "ranking": rank + 1,
                    "score": str((bought - LIMIT + fee(bought)) * PRICES[USDC] // ETH),
                    "isWinner": rank == 0, "filteredOut": False, "orders": [offer],
                    "txHash": self.hash_of(number) if is_linked else None}  # fmt: skip

        bids = [bid(rank) for rank in range(5)]
        return {"auctionId": self.id_of(number), "auctionStartBlock": self.start(number),
                "auctionDeadlineBlock": self.start(number) + 4, "solutions": bids[::-1],
                "referenceScores": {bids[0]["solverAddress"]: bids[1]["score"]},
                "auction": {"orders": self.uids, "prices": {k: str(v) for k, v in PRICES.items()}}}  # fmt: skip

    def api(self, path: str, body: bytes) -> Any:
        key = path.rpartition("/")[2]
        if key == "by_uids":
            return [{"order": order(it)} for it in json.loads(body)]
        if "/v1/orders/" in path:
            return order(key)
        if key.startswith("trades"):
            first = self.uids.index(key.split("=")[1].split("&")[0])
            policies = [{"policy": {"volume": {"factor": VOLUME_FEE}}}]
            fills = range(first, self.auctions, self.OPEN_ORDERS)
            return [{"txHash": self.hash_of(n), "executedProtocolFees": policies} for n in fills]
        if key == "latest":
            return self.record(self.auctions - 1)
        number = int(key[-16:], 16) if key.startswith("0x") else self.number_of(int(key))
        return None if number is None else self.record(number)

    def body(self, path: str) -> Any:
        auction_id = path.rpartition("/")[2].removesuffix(".json")
        return {
            "id": auction_id,
            "orders": [{"uid": it, "penaltyCapNative": str(ETH // 5000)} for it in self.uids],
        }

    def transaction(self, number: int) -> dict[str, Any]:
        """One object that serves as both the transaction and its receipt."""
        solver, serial = SOLVERS[number % 5], number % self.OPEN_ORDERS
        trade = words(2, 3, 0, ETH, LIMIT, VALID_TO + serial, 0, 0, 0x60, ETH, 11 * 32, 20)
        trade += TRADER[2:].ljust(64, "0")
        call = words(4 * 32, 9 * 32, 14 * 32, 29 * 32, 4, WETH, USDC, WETH, USDC)
        call += words(4, 2000 * USD, ETH, BOUGHT, ETH, 1, 32) + trade + words(96, 128, 160, 0, 0, 0)
        moved = topic("Transfer(address,address,uint256)")
        contract, trader = "0x" + words(SETTLEMENT), "0x" + words(TRADER)
        logs = [
            (SETTLEMENT, [topic("Trade(address,address,address,uint256,uint256,uint256,bytes)"), trader],
             words(WETH, USDC, ETH, BOUGHT, 0, 6 * 32, 56) + self.uids[serial][2:].ljust(128, "0")),
            (WETH, [moved, trader, contract], words(ETH)),
            (USDC, [moved, contract, trader], words(BOUGHT)),
            (SETTLEMENT, [topic("Settlement(address)"), "0x" + words(solver)], ""),
        ]  # fmt: skip
        return {"hash": self.hash_of(number), "from": solver, "to": SETTLEMENT, "status": "0x1",
                "input": f"0x13d79a0b{call}{self.id_of(number):016x}",
                "nonce": hex(bisect.bisect_left(self.own, number)),
                "blockNumber": hex(self.start(number) + 1),
                "gasUsed": hex(200_000), "effectiveGasPrice": hex(10**8),
                "logs": [{"address": a, "topics": t, "data": "0x" + d} for a, t, d in logs]}  # fmt: skip

    def landed_by(self, block: int) -> int:
        """How many auctions would have landed by the end of a block."""
        return max(0, (block - FIRST_BLOCK - 1) // BLOCKS_APART + 1)

    def node(self, method: str, params: list[Any]) -> Any:
        match method:
            case "eth_chainId":
                return hex(8453)
            case "eth_blockNumber":
                return hex(self.head)
            case "eth_getBlockByNumber":
                block = int(params[0], 16) if params[0].startswith("0x") else self.head
                return {"number": hex(block), "hash": "0x" + words(block), "transactions": [],
                        "timestamp": hex(FIRST_TIME + 2 * (block - FIRST_BLOCK))}  # fmt: skip
            case "eth_getLogs" if params[0]["topics"][0] == topic("Settlement(address)"):
                first, last = (int(params[0][end], 16) for end in ("fromBlock", "toBlock"))
                numbers = filter(
                    self.has_landed, range(self.landed_by(first - 1), self.landed_by(last))
                )
                return [{"address": SETTLEMENT, "blockNumber": hex(self.start(n) + 1),
                         "transactionHash": self.hash_of(n)} for n in numbers]  # fmt: skip
            case "eth_getLogs":
                return []
            case "eth_getTransactionByHash" | "eth_getTransactionReceipt":
                return self.transaction(int(params[0][-16:], 16))
            case "eth_getTransactionCount":
                return hex(bisect.bisect_left(self.own, self.landed_by(int(params[1], 16))))
        return None


def handler(world: World) -> type[QuietHandler]:
    class Handler(QuietHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            service = self.path.split("/")[1]
            world.requests[service] += 1
            if service == "node":
                call = json.loads(body)
                answer = {
                    "jsonrpc": "2.0",
                    "id": 1,
                    "result": world.node(call["method"], call["params"]),
                }
            else:
                answer = world.api(self.path, body) if service == "api" else world.body(self.path)
            reply = json.dumps(answer).encode()
            self.send_response(404 if answer is None else 200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

    return Handler


def kill_halfway(command: Command, world: World) -> None:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and world.requests["api"] < world.auctions // 2:
            time.sleep(0.02)
        process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="1,500 auctions")
    world = World(1500 if parser.parse_args().quick else 40_000)
    with serving(handler(world)) as url, tempfile.TemporaryDirectory() as folder:
        command: list[Any] = [
            binary(), "payout", "--network", "base", "--solver", TEAM, "--json",
            "--from-block", str(FIRST_BLOCK), "--to-block", str(world.last_block),
            "--rpc-url", f"{url}/node", "--api-url", f"{url}/api", "--bucket-url", f"{url}/bucket",
            "--no-public-endpoints", "--cache-dir",
        ]  # fmt: skip
        first = measure([*command, f"{folder}/whole"])
        asked = world.requests.copy()
        world.requests.clear()
        again = measure([*command, f"{folder}/whole"])
        asked_again = world.requests["api"]
        world.requests.clear()
        kill_halfway([*command, f"{folder}/killed"], world)
        resumed = measure([*command, f"{folder}/killed"])
    statement = json.loads(first.stdout)
    print_table(
        f"{world.auctions:,} auctions",
        {"First run": first, "Cached": again, "After kill -9": resumed},
    )
    print(
        f"\n{statement['wins']:,} wins, {len(statement['missed']):,} missed; requests: {dict(asked)}"
    )
    print(f"API requests of the killed and the resumed run together: {world.requests['api']:,}")
    is_whole = statement["wins"] == world.auctions // 5 and statement["slippage_wei"] is not None
    is_same = first.stdout == again.stdout == resumed.stdout
    print(f"every win accounted for: {is_whole}; the three statements are the same: {is_same}")
    met = [
        meets("API requests for 100 auctions", 100 * asked["api"] / world.auctions, at_most=110),
        meets("bodies for each missed win", asked["bucket"] / len(statement["missed"]), at_most=1),
        meets("peak memory, MiB", max(first.peak_mib, again.peak_mib), at_most=150),
        meets("API requests of the cached run", asked_again, at_most=0),
        meets("seconds of the cached run", again.wall, at_most=30),
    ]
    raise SystemExit(0 if all(met) and is_whole and is_same else 1)


if __name__ == "__main__":
    main()
