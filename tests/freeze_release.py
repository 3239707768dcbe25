"""Stores one of each kind of file that a release writes, under tests/released/VERSION.

Usage: freeze_release.py FOLDER_OF_THE_RELEASES_BINARIES DEVNET_BINARY

The release runs against a few settlements of the devnet. What the devnet answered is stored too,
as network.json.gz, so that the tests can resume each run however the devnet changes later.
"""

import gzip
import hashlib
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BUNDLED = ["direct", "short-of-bid", "wrapped-reverted", "hooks", "eth-flow", "staging", "late"]
BUNDLED += ["not-indexed", "two-auctions", "jit"]
SETTLED = ["direct", "buy-order", "short-of-bid"]
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url, body=None):
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    try:
        with OPENER.open(request) as response:
            content = response.read()
            return response.status, gzip.decompress(content) if content[:1] == b"\x1f" else content
    except urllib.error.HTTPError as error:
        return error.code, error.read()


class Recorder(ThreadingHTTPServer):
    """The devnet as if only `transactions` had settled on it. It remembers every answer."""

    def __init__(self, devnet, solver):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.devnet = devnet
        self.solver = solver
        self.transactions = []
        self.calls = {}
        self.documents = {}
        self.head = None
        self.stalls_on = None

    def rpc(self, method, params):
        if method == "eth_blockNumber" and self.head:
            return {"result": hex(self.head)}
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = json.loads(fetch(f"{self.devnet}/rpc", json.dumps(call).encode())[1])
        if method == "eth_getLogs":
            logs = answer["result"]
            return {"result": [log for log in logs if log["transactionHash"] in self.transactions]}
        self.calls[json.dumps([method, params])] = {**call, "answer": answer}
        return answer

    def get(self, path):
        status, content = fetch(self.devnet + path)
        if status == 200:
            self.documents[path] = content.decode()
        return status, content

    def answer(self, path, body):
        while self.stalls_on and self.stalls_on(path, body.decode()):
            time.sleep(0.05)
        if path == "/rpc":
            call = json.loads(body)
            return 200, json.dumps(self.rpc(call["method"], call["params"])).encode()
        if path == "/solver/solve":
            return fetch(f"{self.solver}/solve", body)
        if path == "/webhook":
            return 503, b""
        return fetch(self.devnet + path, body) if body else self.get(path)

    def record_all_about(self, tx):
        """More than the release asks for, since a later one may ask in another way."""
        self.rpc("eth_getTransactionByHash", [tx])
        self.rpc("debug_traceTransaction", [tx, {"tracer": "callTracer"}])
        block = int(self.rpc("eth_getTransactionReceipt", [tx])["result"]["blockNumber"], 16)
        for number in range(block - 3, block + 6):
            self.rpc("eth_getBlockByNumber", [hex(number), False])
        api = "/cow/base/api"
        record = json.loads(self.get(f"{api}/v2/solver_competition/by_tx_hash/{tx}")[1])
        self.get(f"{api}/v2/solver_competition/{record['auctionId']}")
        self.get(f"/bucket/prod/base/auction/{record['auctionId']}.json")
        for uid in record["auction"]["orders"]:
            self.get(f"{api}/v1/orders/{uid}")
        return block, record["auctionId"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content = self.server.answer(self.path, body)
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # An interrupted run has hung up.

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Release:
    """The release's command line, run in the folder that is being filled."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def start(self, line):
        command = [self.program, *line.split(), "--no-public-endpoints"]
        return subprocess.Popen(command, cwd=self.folder, env={}, stdout=subprocess.DEVNULL)

    def run(self, line):
        assert self.start(line).wait() in (0, 1, 2), line

    def stop(self, line, file, has, how=signal.SIGINT):
        """Runs a command until the text of `file` satisfies `has`."""
        process = self.start(line)
        path = self.folder / file
        while not (path.exists() and has(path.read_text())):
            assert process.poll() is None, line
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(how)
        process.wait()


def lines(count):
    return lambda text: text.count("\n") >= count


def endpoints(origin, node="rpc"):
    return f"--rpc-url {origin}/{node} --api-url {origin}/cow --staging-api-url {origin}/barn"


def certificates(release, origin, scenarios):
    two_nodes = f"{endpoints(origin)} --rpc-url {origin}/second-rpc"
    runs = {name: f"{scenarios[name]['tx']} {two_nodes}" for name in BUNDLED}
    runs["by-order"] = f"{scenarios['partial-fill-2']['order_uids'][0]} {two_nodes}"
    runs["traceless"] = f"{scenarios['wrapper']['tx']} {endpoints(origin, 'traceless-rpc')}"
    for name, flags in runs.items():
        out = f"--out certificates/{name}.json" if name in SETTLED else ""
        release.run(f"certify --network base {flags} --bundle bundles/{name}.json {out}")


def batches(release, recorder):
    rows = "".join(f"base,{tx}\n" for tx in recorder.transactions)
    (release.folder / "list.csv").write_text(rows)
    batch = f"batch list.csv --concurrency 1 {endpoints(recorder.url)} --out"
    release.run(f"{batch} batch")
    recorder.stalls_on = lambda path, body: recorder.transactions[3] in path + body
    release.stop(f"{batch} batch-interrupted", "batch-interrupted/progress.jsonl", lines(3))
    recorder.stalls_on = None


def audits(release, recorder, blocks):
    audit = f"audit --network base {endpoints(recorder.url)} --from-block {blocks[0]}"
    release.run(f"{audit} --json-out audit.jsonl")
    watch = "--watch --interval 0.1 --confirmations 0 --state watch/position.json"
    watch += f" --json-out watch/events.jsonl --webhook {recorder.url}/webhook"
    recorder.head = blocks[3]
    release.stop(f"{audit} {watch}", "watch/events.jsonl", lines(4), signal.SIGKILL)
    recorder.head = None
    (release.folder / "watch/position.json.lock").unlink()


def backtests(release, recorder, blocks, ids):
    url = recorder.url
    backtest = f"backtest --chain base {endpoints(url)} --bucket-url {url}/bucket --quiet"
    backtest += f" --solver-url {url}/solver --solve-timeout 60 --compete --readiness"
    backtest += " --min-evidence 2"
    once = f"{backtest} --from-block {blocks[0]} --to-block {blocks[-1]} --json-out"
    release.run(f"{once} backtest/whole.jsonl --cache-dir cache")
    release.run(f"{once} /dev/null --no-cache --archive-bodies bodies")
    release.run(f"{once} /dev/null --no-cache --archive-dir records")
    recorder.stalls_on = lambda path, body: path.endswith("solve") and f'"id":"{ids[3]}"' in body
    for name, how in [("interrupted", signal.SIGINT), ("killed", signal.SIGKILL)]:
        file = f"backtest/{name}.jsonl"
        release.stop(f"{once} {file} --no-cache", file, lines(3), how)
    recorder.stalls_on = None
    recorder.head = blocks[3]
    file = "backtest/watch.jsonl"
    watch = (
        f"{backtest} --watch 1 --blocks {blocks[3] - blocks[0] + 1} --no-cache --json-out {file}"
    )
    release.stop(watch, file, lambda text: '"_meta"' in text)
    recorder.head = None


def store_network(folder, recorder):
    head = recorder.rpc("eth_blockNumber", [])["result"]
    for block in [head, "latest", "safe", "finalized"]:
        recorder.rpc("eth_getBlockByNumber", [block, False])
    network = {"calls": list(recorder.calls.values()), "documents": recorder.documents}
    (folder / "network.json.gz").write_bytes(gzip.compress(json.dumps(network).encode(), mtime=0))


def store_checksums(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    sums = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n"
        for path in files
    ]
    (folder / "SHA256SUMS").write_text("".join(sums))


def freeze(release, devnet, solver):
    origin = devnet["rpc_url"].removesuffix("/rpc")
    scenarios = {scenario["name"]: scenario for scenario in devnet["scenarios"]}
    recorder = Recorder(origin, solver)
    threading.Thread(target=recorder.serve_forever, daemon=True).start()
    mine = {"jsonrpc": "2.0", "id": 1, "method": "anvil_mine", "params": ["0x80"]}
    fetch(devnet["node_url"], json.dumps(mine).encode())
    recorder.transactions = [scenarios[name]["tx"] for name in SETTLED] + devnet["settlements"]
    blocks, ids = zip(*map(recorder.record_all_about, recorder.transactions))
    assert list(blocks) == sorted(blocks)

    for name in ["bundles", "certificates", "watch", "backtest", "penalty-caps"]:
        (release.folder / name).mkdir()
    certificates(release, origin, scenarios)
    batches(release, recorder)
    audits(release, recorder, blocks)
    backtests(release, recorder, blocks, ids)
    report = "--out penalty-caps/report.json"
    release.run(f"penalty-cap {ids[1]} --network base --bucket-url {origin}/bucket {report}")
    store_network(release.folder, recorder)
    store_checksums(release.folder)


def main():
    program = Path(sys.argv[1]).resolve() / "cowitness"
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    folder = Path(__file__).parent / "released" / version
    folder.mkdir(parents=True)  # A release is frozen once, so this fails if it already was.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    devnet = subprocess.Popen([sys.argv[2], "0", "3"], **pipes)
    solver = subprocess.Popen([program, "mock-solver", "0", "--mode", "pool"], **pipes)
    try:
        solver_url = solver.stdout.readline().split()[-1]
        freeze(Release(program, folder), json.loads(devnet.stdout.readline()), solver_url)
    except BaseException:
        shutil.rmtree(folder)
        raise
    finally:
        solver.terminate()
        devnet.stdin.close()


if __name__ == "__main__":
    main()
