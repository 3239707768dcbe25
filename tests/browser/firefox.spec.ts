// The page in Firefox, which Playwright drives through WebDriver BiDi.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, firefox } from "@playwright/test";
import { serveSite } from "./support/host.ts";
import { root } from "./support/servers.ts";
import { Site, test } from "./support/site.ts";

test("Firefox checks a trade and a bundle", async ({ devnet }) => {
  const found = execFileSync("sh", ["-c", "command -v firefox-esr || command -v firefox"]);
  await using browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: found.toString().trim(),
    // No name resolves, so nothing leaves this machine.
    firefoxUserPrefs: { "network.dns.disabled": true, "network.trr.mode": 5 },
  });
  const site = new Site(await browser.newPage(), devnet.endpoints);
  using host = await serveSite(() => site.config);
  site.url = host.url;
  await site.open();
  await site.paste(devnet.scenario("direct").tx);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await site.open();
  const bundle = resolve(root, "cli/demo/dishonest.json");
  await site.page.getByLabel("Verify a saved bundle").setInputFiles(bundle);
  await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
});
