"""What every benchmark needs: the two contenders, local servers, and measurement.

COWITNESS_BIN        the folder of the release binaries (default: target/release)
COWITNESS_PEER       a virtual environment with cow-certify and cow-backtester installed
                     (default: ~/.cache/cowitness/peer)
COWITNESS_REFERENCE  the reference folder (default: ../shared)
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parent.parent
MIB = 1 << 20

Command = Sequence[str | Path]

# A child's peak memory starts at its parent's size. So a bare interpreter, and not the benchmark
# with all its data, launches each command. That leaves a floor of under 10 MiB.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
with open(sys.argv[1], "w") as figures:
    print(os.waitstatus_to_exitcode(status), wall, cpu, usage.ru_maxrss, file=figures)
"""
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    raise SystemExit(0)


def folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def binary(name: str = "cowitness") -> Path:
    path = folder("COWITNESS_BIN", ROOT / "target" / "release") / name
    if not path.is_file():
        raise SystemExit(f"{path} is missing; run `cargo build --release` first")
    return path


def reference(*parts: str) -> Path:
    path = folder("COWITNESS_REFERENCE", ROOT.parent / "shared").joinpath(*parts)
    if not path.exists():
        skip(f"{path} is missing (set COWITNESS_REFERENCE)")
    return path


def peer(tool: str, *, api: str, bucket: str) -> list[str | Path]:
    """The command for a Python tool, confined to these loopback servers. Append its flags."""
    python = folder("COWITNESS_PEER", Path.home() / ".cache/cowitness/peer") / "bin" / "python"
    if not python.is_file():
        skip(f"{python} is missing (set COWITNESS_PEER)")
    return [python, reference("tools", "run_peer.py"), "--api", api, "--bucket", bucket, tool]


@dataclass(frozen=True)
class Run:
    """One finished process. Times are in seconds, and CPU is user plus system."""

    wall: float
    cpu: float
    peak_mib: float
    stdout: bytes


def measure(command: Command, *, codes: Sequence[int] = (0,), cwd: Path | None = None) -> Run:
    """Runs a command with public endpoints off. An exit code outside `codes` ends the benchmark."""
    environment = {**os.environ, "COWITNESS_NO_PUBLIC_ENDPOINTS": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        out, err, usage = (Path(scratch, name) for name in ("out", "err", "usage"))
        with out.open("wb") as stdout, err.open("wb") as stderr:
            launcher = [sys.executable, "-I", "-S", "-c", LAUNCHER, usage, *command]
            subprocess.run(
                launcher,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=environment,
                check=False,
            )
        complaint = err.read_text(errors="replace")[-2000:]
        if not usage.exists():
            raise SystemExit(f"cannot start {command[0]}:\n{complaint}")
        code, wall, cpu, peak = map(float, usage.read_text().split())
        if code not in codes:
            raise SystemExit(f"{command[0]} ended with code {code:.0f}:\n{complaint}")
        return Run(wall, cpu, peak * PEAK_UNIT / MIB, out.read_bytes())


def race(
    contenders: Mapping[str, Callable[[], Run]], *, rounds: int, warm_up: bool = True
) -> dict[str, Run]:
    """Runs the contenders in turn, so that all meet the same noise, and gives each one's medians."""
    if warm_up:
        for contender in contenders.values():
            contender()
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(contender())
    return {name: median(samples) for name, samples in runs.items()}


def median(runs: Sequence[Run]) -> Run:
    return Run(
        wall=statistics.median(run.wall for run in runs),
        cpu=statistics.median(run.cpu for run in runs),
        peak_mib=statistics.median(run.peak_mib for run in runs),
        stdout=runs[-1].stdout,
    )


def print_table(title: str, runs: Mapping[str, Run]) -> None:
    """Prints Markdown, ready for the docs."""
    print(f"\n{title}\n\n| | Wall, ms | CPU, ms | Peak, MiB |\n|---|--:|--:|--:|")
    for name, run in runs.items():
        print(f"| {name} | {run.wall * 1000:,.0f} | {run.cpu * 1000:,.0f} | {run.peak_mib:,.0f} |")


def meets(what: str, value: float, *, at_least: float = 0, at_most: float = float("inf")) -> bool:
    """Prints a figure beside its target, and tells whether it is met."""
    met = at_least <= value <= at_most
    target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"{what}: {value:,.1f} (target: {target}; {'met' if met else 'MISSED'})")
    return met


@contextmanager
def server(command: Command) -> Iterator[dict[str, Any]]:
    """Starts a server that announces itself with one line of JSON, and gives that line."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            line = process.stdout.readline() if process.stdout else b""
            if not line:
                raise SystemExit(f"{command[0]} ended before it was ready")
            yield json.loads(line)
        finally:
            process.terminate()


class QuietHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(handler: type[QuietHandler]) -> Iterator[str]:
    """Answers requests on loopback, and gives the base URL."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

        def handle_error(self, request: Any, client_address: Any) -> None:
            # A client may hang up on an answer that it no longer needs.
            if not isinstance(sys.exc_info()[1], ConnectionError):
                super().handle_error(request, client_address)

    with Server(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


def static_server(files: Mapping[str, bytes], *, latency: float = 0) -> AbstractContextManager[str]:
    """Serves bytes by path, each after `latency` seconds."""

    class Handler(QuietHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            time.sleep(latency)
            body = files.get(self.path, b"")
            self.send_response(200 if self.path in files else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    return serving(Handler)
