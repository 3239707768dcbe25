// The page in Firefox. Playwright drives only a Firefox of its own, so Puppeteer does it here.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { launch } from "puppeteer-core";
import { serveSite } from "./support/host.ts";
import { root } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("Firefox checks a trade and a bundle", async ({ devnet }) => {
  const found = execFileSync("sh", ["-c", "command -v firefox-esr || command -v firefox"]);
  using host = await serveSite(() => devnet.endpoints);
  const browser = await launch({
    browser: "firefox",
    executablePath: found.toString().trim(),
    timeout: 60_000,
    // No name resolves, so nothing leaves this machine.
    extraPrefsFirefox: { "network.dns.disabled": true, "network.trr.mode": 5 },
  });
  await using _closing = { [Symbol.asyncDispose]: () => browser.close() };
  const page = await browser.newPage();
  const verdict = async () =>
    (await page.waitForSelector("[data-verdict]"))?.evaluate((it) =>
      it.getAttribute("data-verdict"),
    );

  await page.goto(host.url);
  await page.type("#subject", devnet.scenario("direct").tx);
  await page.keyboard.press("Enter");
  expect(await verdict()).toBe("PASS");

  await page.goto(host.url);
  await (await page.$("input[type=file]"))?.uploadFile(resolve(root, "cli/demo/dishonest.json"));
  expect(await verdict()).toBe("VIOLATION");
});
