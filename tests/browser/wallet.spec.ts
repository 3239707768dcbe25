import { expect } from "@playwright/test";
import { cli, relay } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("a wallet lists its trades with the command's verdicts and fees", async ({ site, devnet }) => {
  const { page } = site;
  const { trader } = devnet.scenario("direct").trades[0];
  const rows = page.locator('.report a[href*="tx="]');
  await site.open();
  await site.paste(trader.toUpperCase());
  await expect(page).toHaveURL(`${site.url}?net=base&wallet=${trader}`);
  await expect(rows).toHaveCount(20);
  await expect(site.report).toContainText("Every figure here covers only the newest 20");
  await expect(page.locator("section:has(a[href*='tx=']) + .actions")).toHaveText(
    "Add older trades",
  );
  await expect(page.getByText("Custom endpoints were used")).toBeVisible();
  await site.expectAccessible("wallet");

  await site.press("Add older trades");
  await expect(page).toHaveURL(/limit=40/);
  await expect(rows.nth(20)).toBeVisible();
  const args = ["audit", "--network", "base", "--owner", trader, "--limit", "40", "--json"];
  const lines = (await cli(args, devnet.endpoints))
    .trim()
    .split("\n")
    .map((it) => JSON.parse(it));
  const named = page.waitForEvent("download");
  const saved = JSON.parse(await site.download("JSON"));
  expect((await named).suggestedFilename()).toBe(`wallet-${trader}-base.json`);
  expect(saved.totals).toEqual(lines.pop().totals);
  expect(lines).toMatchObject(saved.rows);

  const violation = page
    .getByRole("listitem")
    .filter({ hasText: "VIOLATION" })
    .first()
    .getByRole("link");
  await violation.click();
  await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
  await page.goBack();
  await expect(violation).toBeFocused();
  await expect(site.box).toHaveValue(trader);
});

test("a wallet without trades says so", async ({ site }) => {
  await site.open();
  await site.paste(`https://basescan.org/address/0x${"12".repeat(20)}#tokentxns`);
  await expect(site.failure).toContainText("no trade of this address");
});

test("a wallet's row in a shared settlement opens at its own receipt", async ({ site, devnet }) => {
  const { tx, trades } = devnet.scenario("ten-orders");
  const { trader, uid } = trades[6];
  await site.open(`?net=base&wallet=${trader}&limit=60`);
  await site.page.locator(`.report a[href*="${tx}"]`).click();
  const first = site.page.locator("article").first();
  await expect(first).toContainText("the order asked about");
  await expect(first.locator(`[data-copy="${uid}"]`)).toHaveCount(1);
});

test("a wallet whose nodes hang fails soon, and can be tried again", async ({ site, devnet }) => {
  let isDown = true;
  using node = await relay(devnet.endpoints.rpcUrls.base[0], () => (isDown ? "hang" : undefined));
  site.config = { ...devnet.endpoints, rpcUrls: { base: [node.url] } };
  await site.open(`?net=base&wallet=${devnet.scenario("direct").trades[0].trader}&limit=2`);
  await expect(site.failure).toContainText("No node of Base could be reached");
  isDown = false;
  await site.press("Try again");
  await expect(site.report).toContainText("2 certified");
});

test("totals without records are not zero", async ({ site, devnet }) => {
  using api = await relay(devnet.endpoints.apiUrl, (path) =>
    path.includes("solver_competition") ? 404 : undefined,
  );
  site.config = { ...devnet.endpoints, apiUrl: api.url };
  await site.open(`?net=base&wallet=${devnet.scenario("direct").trades[0].trader}&limit=3`);
  await expect(site.report).toContainText("could not be valued in ETH");
  await expect(site.report).not.toContainText(/\b0 ETH/);
});

test("an address is read however it was pasted, and an ENS name is explained", async ({ site }) => {
  const address = `0x${"12".repeat(20)}`;
  const forms = {
    [`"${address}".`]: "auto",
    [`base:${address}`]: "base",
    [`${site.url}?net=base&wallet=${address}`]: "base",
    [`https://gnosisscan.io/address/${address}`]: "gnosis",
  };
  await site.open();
  for (const [pasted, network] of Object.entries(forms)) {
    await site.paste(pasted);
    await expect(site.page).toHaveURL(`${site.url}?net=${network}&wallet=${address}`);
  }
  await site.paste("treasury.eth");
  await expect(site.failure).toContainText("ENS names are not looked up");
});
