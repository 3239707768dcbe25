import { expect } from "@playwright/test";
import { cli } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("a wallet lists its trades with the command's verdicts and fees", async ({ site, devnet }) => {
  const { page } = site;
  const { trader } = devnet.scenario("direct").trades[0];
  const rows = page.locator('.report a[href*="tx="]');
  await site.open();
  await site.paste(trader.toUpperCase());
  await expect(page).toHaveURL(`${site.url}?net=base&wallet=${trader}`);
  await expect(rows).toHaveCount(20);
  await expect(site.report).toContainText("Settlements before the newest 20");
  await expect(page.getByText("Custom endpoints were used")).toBeVisible();
  await site.expectAccessible("wallet");

  await site.press("Add older trades");
  await expect(page).toHaveURL(/limit=40/);
  await expect(rows.nth(20)).toBeVisible();
  const args = ["audit", "--network", "base", "--owner", trader, "--limit", "40", "--json"];
  const printed = (await cli(args, devnet.endpoints)).trim().split("\n").at(-1) ?? "";
  expect(JSON.parse(await site.download("JSON"))).toEqual(JSON.parse(printed));

  await page
    .getByRole("listitem")
    .filter({ hasText: "VIOLATION" })
    .first()
    .getByRole("link")
    .click();
  await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
  await page.goBack();
  await expect(rows.nth(20)).toBeVisible();
});

test("a wallet without trades says so", async ({ site }) => {
  await site.open();
  await site.paste(`https://basescan.org/address/0x${"12".repeat(20)}#tokentxns`);
  await expect(site.failure).toContainText("no trade of this address");
});
