"""Checks real output against the schemas, which must name every key that it has.

It needs the debug binaries: `cargo build --workspace --bins`.
"""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry, Resource

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "debug"


def closed(schema):
    """Published schemas allow keys to be added. Here an unnamed key is a fault."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    is_record = schema.get("type") == "object" and "properties" in schema
    strict = {"additionalProperties": False} if is_record else {}
    return strict | {key: closed(value) for key, value in schema.items()}


SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.json")}
REGISTRY = Registry().with_resources(
    (name, Resource.from_contents(closed(schema))) for name, schema in SCHEMAS.items()
)


def check(name, document):
    Draft202012Validator({"$ref": f"{name}.json"}, registry=REGISTRY).validate(document)


class Schemas(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.devnet = cls.serve(BIN / "devnet")
        cls.urls = json.loads(cls.devnet.stdout.readline())
        cls.scenarios = {scenario["name"]: scenario for scenario in cls.urls["scenarios"]}
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    @classmethod
    def serve(cls, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = cls.enterClassContext(subprocess.Popen(command, **pipes))
        cls.addClassCleanup(process.terminate)
        return process

    def lines(self, *arguments):
        services = ["api", "bucket"] + ([] if arguments[0] == "penalty-cap" else ["rpc"])
        flags = [f"--{name}-url={self.urls[f'{name}_url']}" for name in services]
        command = [BIN / "cowitness", *arguments, *flags, "--no-public-endpoints"]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, check=False)
        return run.stdout.splitlines()

    def test_each_is_a_valid_schema(self):
        for schema in SCHEMAS.values():
            Draft202012Validator.check_schema(schema)

    def test_bundles_and_their_certificates(self):
        paths = list((ROOT / "tests/fixtures/bundles").glob("*.json"))
        self.assertGreater(len(paths), 40)
        for path in [*(ROOT / "tests/fixtures/best-price").glob("*.json"), *paths]:
            bundle = json.loads(path.read_text())
            check("bundle", bundle)
        for change in ({"overall": "INFO"}, {"unnamed": 1}):
            with self.assertRaises(ValidationError):
                check("certificate", bundle["certificate"] | change)

    def test_a_batch(self):
        subjects = [self.scenarios["partial-fill-1"]["order_uids"][0], self.scenarios["late"]["tx"]]
        (self.folder / "list.csv").write_text("".join(f"base,{row}\n" for row in [*subjects, 1]))
        self.lines("batch", "list.csv")
        check("batch-summary", json.loads((self.folder / "certs/summary.json").read_text()))
        certificates = list(self.folder.glob("certs/*-0x*.json"))
        self.assertEqual(len(certificates), 3, "both fills of the order, and the transaction")
        for path in certificates:
            check("certificate", json.loads(path.read_text()))

    def test_an_audit(self):
        late = self.scenarios["rich-auction"]
        for scope in ([], ["--solver", late["winner"]], ["--owner", late["trades"][0]["owner"]]):
            lines = self.lines("audit", "--json", "--from-block", str(late["block"]), *scope)
            self.assertGreater(len(lines), 1)
            for line in lines:
                check("audit-line", json.loads(line))

    def test_a_backtest(self):
        solvers = []
        for mode in ("pool", "better", "garbage", "invalid"):
            solver = self.serve(BIN / "cowitness", "mock-solver", "0", "--mode", mode)
            solvers += ["--solver-url", solver.stdout.readline().split()[-1].decode()]
        flags = "--chain base --from-block 40 --to-block 70 --no-cache --json-out rows.jsonl"
        options = "--compete --readiness --reward-ev --verify-api --simulate"
        self.lines("backtest", *flags.split(), *options.split(), *solvers)
        lines = (self.folder / "rows.jsonl").read_text().splitlines()
        self.assertGreater(len(lines), 5)
        for line in lines:
            check("backtest-line", json.loads(line))

    def report(self, *arguments):
        return json.loads(b"\n".join(self.lines(*arguments, "--network", "base", "--json")))

    def test_an_auction_and_its_caps(self):
        (self.folder / "caps").mkdir()
        for name in ("rich-auction", "late", "reverted"):
            auction = str(self.scenarios[name]["auction_id"])
            check("auction-audit", self.report("auction", auction))
            caps = self.report("penalty-cap", auction)
            (self.folder / f"caps/{name}.json").write_text(json.dumps(caps))
            check("penalty-cap-report", caps)
        command = [BIN / "cowitness", "penalty-cap", "vectors", "caps", "--out", "vectors.json"]
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        check("penalty-cap-vectors", json.loads((self.folder / "vectors.json").read_text()))

    def test_the_doctor(self):
        check("doctor", self.report("doctor"))


if __name__ == "__main__":
    unittest.main()
