// Wallets on two chains.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { cli, startWorld } from "./support/servers.ts";
import { test } from "./support/site.ts";

let world: Awaited<ReturnType<typeof startWorld>>;

test.beforeAll(async () => {
  world = await startWorld("--quarter");
});
test.afterAll(() => world[Symbol.dispose]());

test("a wallet keeps both its chains over a reload", async ({ site }) => {
  const other = site.page.getByRole("link", { name: /^Also on/ });
  site.config = world.endpoints;
  await site.open();
  await site.paste(world.said.wallets[0]);
  const first = await other.innerText();
  await site.page.reload();
  await expect(other).toHaveText(first);
  await other.click();
  await expect(other).toHaveText(first === "Also on Ink" ? "Also on Base" : "Also on Ink");
});

test("a quarter gives the command's ledger, and the command's evidence verifies", async ({
  site,
}, info) => {
  const { page } = site;
  const { wallets, since, until, rpc_urls, api_url } = world.said;
  const labelled = wallets.map((wallet: string, index: number) => `Desk ${index}=${wallet}`);
  const folder = info.outputPath("evidence");
  await cli([
    "audit",
    ...labelled.flatMap((wallet: string) => ["--owner", wallet]),
    ...["--network", "base", "--network", "ink", "--since", since, "--until", until],
    ...["--rpc-map", `base=${rpc_urls.base},ink=${rpc_urls.ink}`, "--api-url", api_url],
    ...["--bundles", folder],
  ]);
  const ledger = resolve(folder, "ledger.csv");

  site.config = world.endpoints;
  await site.open("?view=wallets");
  await site.expectAccessible("wallets-form");
  await page.getByLabel("Wallets, one a line").fill(`${labelled.join("\n")}\n\n`);
  await page.getByLabel("From (UTC)").fill(since);
  await page.getByLabel("Up to, but not on").fill(until);
  await site.press("Audit");
  await expect(site.failure).toHaveAttribute("data-error", "no_network");
  for (const chain of ["Base", "Ink"]) await page.getByLabel(chain, { exact: true }).check();
  await site.press("Audit");
  await expect(site.report).toContainText("Desk 2");
  await page.reload();
  expect(await site.download("Ledger")).toBe(readFileSync(ledger, "utf8"));
  await site.expectAccessible("wallets");

  const picker = page.getByLabel("Verify an evidence folder");
  await picker.setInputFiles(folder);
  await expect(page).toHaveTitle(/evidence, verified/);
  await site.expectAccessible("evidence");
  writeFileSync(ledger, readFileSync(ledger, "utf8").replace("PASS", "FINE"));
  await picker.setInputFiles(folder);
  await expect(site.failure).toContainText("ledger.csv");
});
