import { readFileSync } from "node:fs";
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
