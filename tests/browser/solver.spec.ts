import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { cli, startSolver } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("a solver's response is checked against its body", async ({ site, devnet }) => {
  const { page } = site;
  using solver = await startSolver("pool");
  const body = await devnet.body("rich-auction");
  await site.open("?view=solver");
  await site.expectAccessible("solver-form");
  await site.press("Check the response");
  await expect(site.failure).toContainText("Choose both");
  const file = { name: "body.json", mimeType: "text/plain", buffer: Buffer.from(body) };
  await page.getByLabel("Choose an auction body").setInputFiles(file);
  await site.drop("response.json", await solver.solve(body));
  await expect(page.getByText("response.json")).toBeVisible();
  await page.locator("#network").selectOption("base");
  await site.press("Check the response");
  await expect(site.report).toContainText("would bid a score of");
  expect(JSON.parse(await site.download("JSON")).outcome).toBe("proposed");
  await site.expectAccessible("response");

  await site.drop("broken.json", '{"solutions": [{"id": "<img src=x>"}]}');
  await expect(site.report).toContainText("The driver rejects the whole response");
  await expect(page.locator("img")).toHaveCount(0);
});

test("a saved backtest opens as the command's own report", async ({ site, devnet }, info) => {
  using solver = await startSolver("pool");
  const [rows, html] = [info.outputPath("rows.jsonl"), info.outputPath("report.html")];
  const flags = "--chain base --from-block 40 --to-block 70 --no-cache --compete --readiness".split(
    " ",
  );
  await cli(
    ["backtest", ...flags, "--solver-url", solver.url, "--json-out", rows],
    devnet.endpoints,
  );
  await cli(["report", rows, "--html-out", html]);
  await site.open();
  await site.drop("rows.txt", readFileSync(rows));
  await expect(site.page).toHaveURL(`${site.url}?view=solver`);
  await expect(site.page.locator(".chart").first()).toBeVisible();
  expect(await site.download("HTML")).toBe(readFileSync(html, "utf8"));
  await site.expectAccessible("backtest");

  const file = { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("no rows") };
  await site.page.getByLabel("Open a saved backtest").setInputFiles(file);
  await expect(site.failure).toContainText("holds no backtest rows");
});

test("a body that is dropped on the home page waits for its gzipped response", async ({
  site,
  devnet,
}) => {
  using solver = await startSolver("pool");
  const body = await devnet.body("rich-auction");
  await site.open();
  await site.drop("body.json", body);
  await expect(site.page).toHaveTitle(/penalty caps/);
  await site.drop("response.json.gz", gzipSync(await solver.solve(body)));
  await expect(site.report).toContainText("would bid a score of");
  await expect(site.page.locator(".attached")).toHaveText([/body\.json/, /response\.json\.gz/]);
});

test("all 40 solutions of an answer are checked", async ({ site, devnet }) => {
  using solver = await startSolver("pool");
  const body = await devnet.body("rich-auction");
  const [first] = JSON.parse(await solver.solve(body)).solutions;
  const solutions = Array.from({ length: 40 }, (_, id) => ({ ...first, id }));
  await site.open();
  await site.dropAll({ "response.json": JSON.stringify({ solutions }), "body.json": body });
  expect(JSON.parse(await site.download("JSON")).solutions).toHaveLength(40);
});

test("shards are merged, with a verdict and a colour for each of four solvers", async ({
  site,
  devnet,
}, info) => {
  using solver = await startSolver("pool");
  const solvers = [..."abcd"].flatMap((name) => [
    "--solver-url",
    solver.url,
    "--solver-name",
    name,
  ]);
  const flags = "--chain base --from-block 40 --to-block 60 --no-cache --compete".split(" ");
  const shards = [1, 2, 3].map((number) => info.outputPath(`shard-${number}.jsonl`));
  for (const [index, path] of shards.entries()) {
    const shard = ["--shard", `${index + 1}/3`, "--json-out", path];
    await cli(["backtest", ...flags, ...solvers, ...shard], devnet.endpoints);
  }
  await cli(["report", ...shards, "--html-out", info.outputPath("merged.html")]);
  const [one, two, three] = shards.map((path) => readFileSync(path));
  await site.open();
  await site.dropAll({ "1.jsonl": one, "2.jsonl.gz": gzipSync(two), "3.jsonl": three });
  expect(await site.download("HTML")).toBe(readFileSync(info.outputPath("merged.html"), "utf8"));
  await expect(site.page.locator("dt:text-is('readiness') + dd")).toHaveText(
    Array(4).fill(/(READY|REVIEW) \w/),
  );
  const swatches = site.page.locator(".legend").first().locator(".swatch");
  const colours = await swatches.evaluateAll((all) =>
    all.map((it) => getComputedStyle(it).backgroundColor),
  );
  expect(colours.length).toBeGreaterThanOrEqual(4);
  expect(new Set(colours).size).toBe(colours.length);
});

test("a saved payout statement opens as the command's own report", async ({
  site,
  devnet,
}, info) => {
  const { tx } = devnet.scenario("direct");
  const { solver } = JSON.parse(await cli(["certify", tx, "--json"], devnet.endpoints)).subject;
  const [saved, html] = [info.outputPath("payout.json"), info.outputPath("payout.html")];
  const period = ["--network", "base", "--from-block", "40", "--to-block", "90"];
  await cli(
    ["payout", "--solver", solver, ...period, "--out", saved, "--html", html],
    devnet.endpoints,
  );
  await site.open("?view=solver");
  await site.page.getByLabel("Open a payout statement").setInputFiles(saved);
  expect(await site.download("HTML")).toBe(readFileSync(html, "utf8"));
  await site.expectAccessible("payout");
});
