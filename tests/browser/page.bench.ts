// How soon the form and a verdict appear on a slow connection. Run it with
// `scripts/test-web --config tests/browser/bench.config.ts`.
import type { Page } from "@playwright/test";
import { serveSite } from "./support/host.ts";
import { relay } from "./support/servers.ts";
import { test } from "./support/site.ts";

const RUNS = 5;
const SLOW = {
  offline: false,
  latency: 150,
  downloadThroughput: 200_000,
  uploadThroughput: 94_000,
};

/** Seconds from the start of a visit to the form and to a verdict, where the user pastes at once. */
async function visit(page: Page, url: string, tx: string) {
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  await session.send("Network.emulateNetworkConditions", SLOW);
  // Timed in the page, since Playwright's own waiting adds tenths of a second.
  await page.addInitScript(() => {
    const look = () => {
      if (document.querySelector("[data-verdict]")) performance.mark("verdict");
      else requestAnimationFrame(look);
    };
    look();
  });
  await page.goto(url, { waitUntil: "domcontentloaded" });
  await page.locator("#subject").fill(tx);
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => performance.getEntriesByName("verdict").length);
  return page.evaluate(() =>
    ["first-contentful-paint", "verdict"].map(
      (name) => performance.getEntriesByName(name)[0].startTime / 1000,
    ),
  );
}

test("the page at 1.6 Mbit/s and 150 ms", async ({ browser, devnet }) => {
  // Each on an origin of its own, as the real ones are, so that each needs its own preflight.
  using node = await relay(devnet.endpoints.rpcUrls.base[0], () => undefined);
  using host = await serveSite(() => ({ ...devnet.endpoints, rpcUrls: { base: [node.url] } }));
  const { tx } = devnet.scenario("direct");
  const runs: number[][] = [];
  while (runs.length < RUNS) {
    await using context = await browser.newContext({ serviceWorkers: "allow" });
    const page = await context.newPage();
    const [form, first] = await visit(page, host.url, tx);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await page.close();
    const [, again] = await visit(await context.newPage(), host.url, tx);
    runs.push([form, first, again]);
  }
  for (const [column, name] of ["the form", "a first verdict", "a return visit's"].entries()) {
    const seconds = runs.map((run) => run[column]).sort((a, b) => a - b);
    console.log(`${name}: ${seconds[RUNS >> 1].toFixed(2)} s, the median of ${RUNS}`);
  }
});
