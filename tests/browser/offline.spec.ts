import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { serveSite } from "./support/host.ts";
import { root } from "./support/servers.ts";
import { test } from "./support/site.ts";

test.use({ serviceWorkers: "allow" });

test("after one visit, files are checked with the site gone", async ({ site, devnet }) => {
  const { page } = site;
  {
    using host = await serveSite(() => devnet.endpoints);
    site.url = host.url;
    await site.open();
    await page.waitForFunction(() => navigator.serviceWorker.controller, null, { timeout: 60_000 });
  }
  await site.open("?view=auction");
  await site.drop("bundle.json", readFileSync(resolve(root, "cli/demo/dishonest.json")));
  await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
  await site.drop("body.json", await devnet.body("rich-auction"));
  await expect(page).toHaveTitle(/^MATCH/);
  await site.open(`?net=base&tx=${devnet.scenario("direct").tx}`);
  await expect(site.failure).toContainText("check your connection");
});
