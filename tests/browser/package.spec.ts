// The tarball, installed outside the checkout.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";
import type * as Package from "cowitness";
import { cli, root, serve, startSolver, timeless } from "./support/servers.ts";
import { test } from "./support/site.ts";

let folder: string;
let cowitness: typeof Package;

const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd: folder, encoding: "utf8" }).trim();

function compile(file: string) {
  const tsc = resolve(import.meta.dirname, "node_modules/.bin/tsc");
  const args = [
    "--strict",
    "--pretty",
    "false",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    file,
  ];
  const { stdout, status } = spawnSync(tsc, args, { cwd: folder, encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
}

test.beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "cowitness-"));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  const tarball = run("npm", "pack", "--silent", "--ignore-scripts", resolve(root, "pkg"));
  run("npm", "install", "--offline", "--no-audit", "--no-fund", `./${tarball}`);
  cowitness = await import(join(folder, "node_modules/cowitness/lib/node.js"));
});

test.afterAll(() => rmSync(folder, { recursive: true }));

test("a strict TypeScript program certifies a settlement", ({ devnet }) => {
  const { tx, trades } = devnet.scenario("direct");
  cpSync(resolve(import.meta.dirname, "consumer"), folder, { recursive: true });
  compile("certify.ts");
  const program = `import { describe } from "./certify.js";
    for (const subject of ["${tx}", "0x12"]) console.log(await describe(subject, ${JSON.stringify(devnet.endpoints)}));`;
  expect(run("node", "--input-type=module", "--eval", program)).toBe(
    `PASS ${trades[0].received}\nbad_subject`,
  );
});

test("the README's sample prints the asked order's receipt, not its neighbour's", ({ devnet }) => {
  const page = readFileSync(resolve(root, "docs/npm.md"), "utf8");
  const sample = /```ts\n(.*?)```/s.exec(page)?.[1] ?? "";
  const [neighbour, asked] = devnet.scenario("extra-order").trades;
  const given = `const uid = "${asked?.uid}", endpoints = ${JSON.stringify(devnet.endpoints)};`;
  const program = sample.replace("network: 8453,", "network: 8453, ...endpoints,");
  expect(program).not.toBe(sample);
  writeFileSync(join(folder, "sample.ts"), `${given}\n${program}`);
  compile("sample.ts");
  const printed = run("node", "sample.js");
  expect(printed).toContain("The order sold 900 DAI");
  expect(printed).toContain(asked?.received);
  expect(printed).not.toContain(neighbour?.received);
});

test("an order is the same as on the command line, by its chain's id", async ({ devnet }) => {
  const [uid = ""] = devnet.scenario("partial-fill-1").order_uids;
  const { base } = devnet.endpoints.rpcUrls;
  const options = { ...devnet.endpoints, rpcUrls: { 8453: base }, network: 8453 };
  const { report, html } = await cowitness.order(uid, options);
  expect(report).toEqual(JSON.parse(await cli(["order", uid, "--json"], devnet.endpoints)));
  expect([report.status, report.fills.length]).toEqual(["fulfilled", 2]);
  expect(html).toContain("The order was filled in full.");
});

test("a receipt waits for the fill, and gives a fragment", async ({ devnet }) => {
  const [uid = ""] = devnet.scenario("short-of-bid").order_uids;
  let looks = 0;
  const openAtFirst: Package.Fetch = async (url, init) => {
    const response = await fetch(url, init);
    if (!url.endsWith(`/orders/${uid}`) || looks++ > 0) return response;
    return Response.json({ ...(await response.json()), status: "open", executedSellAmount: "0" });
  };
  const options = { ...devnet.endpoints, network: 8453n, fetch: openAtFirst, waitMs: 60_000 };
  const receipt = await cowitness.receipt(uid, options);
  expect(looks).toBeGreaterThan(2);
  expect([receipt.uid, receipt.outcome, receipt.trades.length]).toEqual([uid, "short", 1]);
  expect(receipt.shortfall).toBe(receipt.trades[0]?.money?.shortfall.atoms);
  expect(receipt.html).toContain("worse than it was promised");
  expect(receipt.html).not.toMatch(/<html|<script|<a /);
});

test("an audit gives a ledger with a row for each fill", async ({ devnet }) => {
  const { trades } = devnet.scenario("eip1271");
  const wallet = `Vault=base:${trades[0]?.owner}`;
  const { report, ledger, markdown } = await cowitness.audit(wallet, {
    ...devnet.endpoints,
    since: new Date("2026-01-01"),
  });
  const [header, ...rows] = ledger.trim().split("\n");
  expect(header).toContain("order_uid");
  expect(rows).toEqual([expect.stringContaining(trades[0]?.uid ?? "")]);
  expect(report.complete).toBe(true);
  expect(markdown).toContain("Vault");
});

test("the package checks a price, and writes a claim only with grounds", async ({ devnet }) => {
  const { tx } = devnet.scenario("direct");
  const checked = await cowitness.certify(tx, { ...devnet.endpoints, bestPrice: true });
  // This devnet has no baseline pools.
  expect(checked.certificate.checks.at(-1)).toMatchObject({
    check: "C21.best-price",
    orders: [{ outcome: "not_checked" }],
  });
  expect(checked.claim).toBeNull();
  const recorded = (name: string) =>
    readFileSync(resolve(root, "tests/fixtures/best-price", `poor-two-hops.${name}`), "utf8");
  expect((await cowitness.verifyBundle(recorded("json"))).claim).toBe(recorded("md"));
});

test("the package certifies in a browser", async ({ page, devnet }) => {
  using server = await serve((request, response) => {
    const path = request.url ?? "";
    if (!/\.(js|wasm)$/.test(path))
      return void response.setHeader("Content-Type", "text/html").end();
    response.setHeader(
      "Content-Type",
      path.endsWith(".js") ? "text/javascript" : "application/wasm",
    );
    response.end(readFileSync(join(folder, "node_modules/cowitness", path)));
  });
  await page.goto(server.url);
  const call = `certify("${devnet.scenario("wrong-winner").tx}", ${JSON.stringify(devnet.endpoints)})`;
  const certified = await page.evaluate(`import("/lib/index.js").then(({ certify }) => ${call})`);
  expect(certified).toMatchObject({ certificate: { overall: "VIOLATION" } });
});

test("every real result fits the declared types, key for key", async ({ devnet }) => {
  const bundles = resolve(root, "tests/fixtures/bundles");
  const values: [string, unknown][] = [];
  for (const name of readdirSync(bundles)) {
    const { certificate } = await cowitness.verifyBundle(readFileSync(join(bundles, name)));
    values.push(["Certificate", certificate]);
  }
  const options = { ...devnet.endpoints, network: "base" } as const;
  for (const name of ["rich-auction", "late", "reverted", "jit", "native-buy"]) {
    const { auction_id, tx } = devnet.scenario(name);
    values.push(["AuctionAudit", (await cowitness.auditAuction(auction_id, options)).report]);
    for (const settings of [{}, { default_bps: 7 }]) {
      const { report } = await cowitness.replayPenaltyCaps(auction_id, { ...options, settings });
      values.push(["PenaltyCapReport", report]);
    }
    const calldata = await input(devnet.endpoints.rpcUrls.base[0], tx);
    values.push([
      "DecodedSettlement[]",
      await cowitness.decodeSettlement(calldata, { network: "base" }),
    ]);
  }
  for (const name of ["partial-fill-1", "short-of-bid", "reverted", "eth-flow"]) {
    const [uid = ""] = devnet.scenario(name).order_uids;
    values.push(["OrderReport", (await cowitness.order(uid, options)).report]);
  }
  const wallet = devnet.scenario("eip1271").trades[0]?.owner ?? "";
  values.push(["AuditSummary", (await cowitness.audit(wallet, options)).report]);
  const body = await devnet.body("direct");
  const outcomes = { pool: "proposed", better: "unproven", invalid: "dropped", empty: "no_bid" };
  for (const [mode, outcome] of Object.entries(outcomes)) {
    using solver = await startSolver(mode);
    const files = { body, response: await solver.solve(body) };
    const { report } = await cowitness.checkSolverResponse(files, { network: "base" });
    expect(report.outcome).toBe(outcome);
    values.push(["ResponseCheck", report]);
  }
  const rejected = await cowitness.checkSolverResponse(
    { body, response: "{" },
    { network: "base" },
  );
  expect(rejected.report.outcome).toBe("rejected");
  values.push(["ResponseCheck", rejected.report]);
  const lines = values.map(
    ([type, value]) => `(${JSON.stringify(value)}) satisfies Package.${type};`,
  );
  writeFileSync(
    join(folder, "results.ts"),
    `import type * as Package from "cowitness";\n${lines.join("\n")}`,
  );
  compile("results.ts");
});

async function input(node: string, tx: string): Promise<string> {
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "eth_getTransactionByHash",
    params: [tx],
  });
  return (await (await fetch(node, { method: "POST", body })).json()).result.input;
}

test("decoding gives the trades that the chain logged", async ({ devnet }) => {
  for (const [name, embedded] of [
    ["ten-orders", false],
    ["wrapper", true],
  ] as const) {
    const { tx, trades, auction_id } = devnet.scenario(name);
    const calldata = await input(devnet.endpoints.rpcUrls.base[0], tx);
    const logged = trades.map(({ uid, owner, sold, received }) => ({
      uid,
      owner,
      executed_sell: sold,
      executed_buy: received,
    }));
    expect(await cowitness.decodeSettlement(calldata, { network: "base" })).toMatchObject([
      { embedded, auction_id, trades: logged },
    ]);
  }
});

test("caps replay alike by id, from a file and on the command line", async ({ devnet }) => {
  const id = devnet.scenario("rich-auction").auction_id;
  const { report, html } = await cowitness.replayPenaltyCaps(BigInt(id), {
    ...devnet.endpoints,
    network: "base",
  });
  const printed = await cli(
    ["penalty-cap", `${id}`, "--network", "base", "--json"],
    devnet.endpoints,
  );
  expect(timeless(JSON.stringify(report))).toEqual(timeless(printed));
  expect(html).toContain("MATCH");
  const body = await (
    await fetch(`${devnet.endpoints.bucketUrl}/prod/base/auction/${id}.json`)
  ).arrayBuffer();
  const saved = await cowitness.replayPenaltyCaps(
    { body },
    { network: "base", publicEndpoints: false },
  );
  expect(saved.report.orders).toEqual(report.orders);
});

test("an injected fetch carries every request, whatever its response's class", async ({
  devnet,
}) => {
  const { tx } = devnet.scenario("direct");
  let direct = 0;
  using decoy = await serve((_, response) => response.end(String(++direct)));
  const origin = new URL(devnet.endpoints.apiUrl).origin;
  const endpoints = JSON.parse(JSON.stringify(devnet.endpoints).replaceAll(origin, decoy.url));
  const injected: Package.Fetch = async (url, init) => {
    const response = await fetch(url.replace(decoy.url, origin), init);
    return {
      status: response.status,
      headers: response.headers,
      arrayBuffer: () => response.arrayBuffer(),
    };
  };
  const sent: number[] = [];
  const onProgress = (requests: { sent: number }) => sent.push(requests.sent);
  const { certificate, bundle } = await cowitness.certify(tx, {
    ...endpoints,
    fetch: injected,
    onProgress,
  });
  expect([certificate.overall, direct]).toEqual(["PASS", 0]);
  expect(sent.at(-1)).toBeGreaterThanOrEqual(certificate.evidence.length);
  expect((await cowitness.verifyBundle(bundle)).certificate).toEqual(certificate);
});

test("every failure has its code, and no key", async ({ devnet }) => {
  const { tx } = devnet.scenario("direct");
  const options = { ...devnet.endpoints, network: "base" } as const;
  using silent = await serve(() => {});
  const stuck = { ...options, rpcUrls: { base: [`${silent.url}/secret-key`] } };
  const endless = async () =>
    new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1 << 20)) }));
  const { certify, verifyBundle, decodeSettlement, replayPenaltyCaps, auditAuction } = cowitness;
  const [unfilled = ""] = devnet.scenario("reverted").order_uids;
  const impatient = () => ({ waitMs: 600_000, signal: AbortSignal.timeout(200) });
  const cases: [Package.ErrorCode, () => Promise<unknown>, string?][] = [
    ["bad_subject", () => certify(7 as never, options)],
    ["bad_options", () => certify(tx, { ...options, apiURL: "" } as never), "apiURL"],
    ["bad_options", () => certify(tx, { ...stuck, rpcUrls: stuck.rpcUrls.base[0] as never })],
    ["bad_options", () => auditAuction(1.5, options)],
    ["unknown_transaction", () => certify(`0x${"12".repeat(32)}`, options)],
    ["node_unreachable", () => certify(tx, { ...stuck, deadlineMs: 200 })],
    [
      "node_unreachable",
      () =>
        certify(tx, {
          ...stuck,
          deadlineMs: 600,
          fetch: (url) => Promise.reject(new Error(`no route to ${url}`)),
        }),
      "no route",
    ],
    ["unavailable", () => replayPenaltyCaps(1, { ...options, fetch: endless }), "over the limit"],
    ["aborted", () => certify(tx, { ...stuck, signal: AbortSignal.timeout(50) })],
    ["bad_options", () => certify(tx, { ...options, network: 10 }), "unknown network"],
    ["several_orders", () => cowitness.order(devnet.scenario("ten-orders").tx, options)],
    ["bad_subject", () => cowitness.receipt(tx, options), "order uid"],
    ["unfilled_order", () => cowitness.receipt(unfilled, options)],
    ["aborted", () => cowitness.receipt(unfilled, { ...options, ...impatient() })],
    ["bad_subject", () => cowitness.audit([], options)],
    ["bad_options", () => cowitness.audit(tx.slice(0, 42), { ...options, since: "soon" }), "since"],
    ["bad_bundle", () => verifyBundle("{")],
    ["no_settlement", () => decodeSettlement("0x1234", { network: "base" })],
    ["bad_body", () => replayPenaltyCaps({ body: "[]" }, options)],
    [
      "bad_body",
      () => cowitness.checkSolverResponse({ body: "[", response: "{}" }, { network: "base" }),
    ],
    ["bad_record", () => auditAuction({ record: "[]" }, options)],
    ["not_found", () => auditAuction("1", options)],
  ];
  for (const [code, call, words = ""] of cases) {
    const error = (await call().catch((error) => error)) as Package.CowitnessError;
    expect(error).toBeInstanceOf(cowitness.CowitnessError);
    expect([error.code, error.message]).toEqual([code, expect.stringContaining(words)]);
    expect(error.message).not.toContain("secret-key");
  }
});

test("the package has the workspace's version", async () => {
  const { version } = JSON.parse(readFileSync(resolve(root, "pkg/package.json"), "utf8"));
  expect(await cli(["--version"])).toContain(version);
});
