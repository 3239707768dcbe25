"""The round trips that `certify --best-price` adds, at 200 ms a request.

Run `cargo build --release --workspace --bins` first. `--quick` runs each case once.

Round trips are counted from the times at which a relay saw each request begin and end.
"""

import json
import sys
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from urllib.parse import urlsplit

from harness import QuietHandler, binary, measure, meets, server, serving

LATENCY = 0.2
# The settlement, its outcome, and the most round trips that the check may add.
CASES = [("fair", "meets", 2), ("poor", "below", 5), ("poor-two-hops", "below", 5)]


@dataclass(frozen=True)
class Request:
    start: float
    end: float


def round_trips(requests: list[Request]) -> int:
    """The longest chain of requests of which each began after the one before it had ended."""
    depths: list[tuple[float, int]] = []
    for request in sorted(requests, key=lambda it: it.start):
        before = max((depth for end, depth in depths if end <= request.start), default=0)
        depths.append((request.end, before + 1))
    return max(depth for _, depth in depths)


def relay(origin: str, log: list[Request]) -> type[QuietHandler]:
    """Passes requests on to the devnet, and notes when each began and ended."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    class Relay(QuietHandler):
        protocol_version = "HTTP/1.1"

        def answer(self) -> None:
            start = time.perf_counter()
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            try:
                with opener.open(origin + self.path, body) as response:
                    status, content = response.status, response.read()
            except urllib.error.HTTPError as error:
                status, content = error.code, error.read()
            time.sleep(max(0, start + LATENCY - time.perf_counter()))
            log.append(Request(start, time.perf_counter()))
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = answer

    return Relay


def main() -> None:
    rounds = 1 if "--quick" in sys.argv else 5
    log: list[Request] = []
    met = []
    with server([binary("devnet"), "--pools"]) as devnet:
        origin = "http://" + urlsplit(devnet["rpc_url"]).netloc
        with serving(relay(origin, log)) as url:
            command = [str(binary()), "certify", "--network", "base", "--json"]
            for service in ("rpc", "api", "bucket"):
                command += [f"--{service}-url", devnet[f"{service}_url"].replace(origin, url)]

            def fastest(*arguments: str) -> tuple[float, int, int, bytes]:
                """The wall time, round trips, requests and output of the fastest round."""
                runs = []
                for _ in range(rounds):
                    log.clear()
                    run = measure([*command, *arguments], codes=(0, 2))
                    runs.append((run.wall, round_trips(log), len(log), run.stdout))
                return min(runs)

            for name, outcome, allowed in CASES:
                tx = devnet["prices"][name]
                plain, checked = fastest(tx), fastest(tx, "--best-price")
                found = json.loads(checked[3])["checks"][-1]["orders"][0]["outcome"]
                if found != outcome:
                    raise SystemExit(f"{name} is {found}, not {outcome}")
                print(f"\n{name}: {outcome}\n\n| | Wall, ms | Round trips | Requests |")
                print("|---|--:|--:|--:|")
                for label, (wall, trips, requests, _) in ("plain", plain), ("checked", checked):
                    print(f"| {label} | {wall * 1000:,.0f} | {trips} | {requests} |")
                met.append(meets("more round trips", checked[1] - plain[1], at_most=allowed))
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
