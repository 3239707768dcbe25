import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { packed } from "./support/host.ts";
import { root, serve } from "./support/servers.ts";
import { type Site, test } from "./support/site.ts";

/** The site's own files that the page asks for from now on. */
function watchDownloads(site: Site) {
  const names: string[] = [];
  site.page.on("request", (request) => {
    const url = request.url();
    if (url.startsWith(site.url))
      names.push(url.slice(site.url.length).replace(/\?.*/, "") || "index.html");
  });
  return names;
}

const viewsIn = (names: string[]) =>
  names.flatMap((name) => /^cowitness-view-(\w+)_bg\.wasm$/.exec(name)?.[1] ?? []);

test("a trader's first verdict downloads at most 700 kB gzipped", async ({ site, devnet }) => {
  const names = watchDownloads(site);
  // The fair-price check fetches its view once the verdict is showing. The verdict does not need it.
  await site.page.route("**/cowitness-view-trader*", (route) => route.abort());
  await site.open();
  await site.paste(devnet.scenario("direct").tx);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await expect(site.page.locator("#price")).toContainText("Not checked");
  const needed = new Set(names.filter((name) => !name.startsWith("cowitness-view-trader")));
  const files = await Promise.all([...needed].map(packed));
  const total = files.reduce((sum, file) => sum + file.length, 0);
  console.log(`a first verdict downloads ${total} bytes gzipped`);
  expect(viewsIn([...needed])).toEqual([]);
  expect(total).toBeLessThanOrEqual(700_000);
});

test("each other view is downloaded once, on its first use", async ({ site, devnet }) => {
  const { tx, trades } = devnet.scenario("direct");
  const names = watchDownloads(site);
  await site.open(`?net=base&tx=${tx}`);
  await expect.poll(() => viewsIn(names)).toEqual(["trader"]);
  await site.press("See its auction");
  await expect(site.page).toHaveTitle(/auction audit/);
  expect(viewsIn(names)).toEqual(["trader", "auction"]);
  await site.press("See its penalty caps");
  await site.press("See its competition");
  await expect(site.page).toHaveTitle(/auction audit/);
  expect(viewsIn(names)).toEqual(["trader", "auction", "caps"]);
  await site.press("Trade");
  await site.paste(trades[0].trader);
  await expect(site.page).toHaveTitle(/wallet/);
  await site.press("Solver");
  await expect.poll(() => viewsIn(names)).toEqual(["trader", "auction", "caps", "solver"]);
});

for (const file of ["cowitness-view-caps.js", "cowitness-view-caps_bg.wasm"]) {
  test(`a lost ${file} is reported, and trying again fetches it`, async ({ site, devnet }) => {
    await site.page.route(`**/${file}?*`, (route) => route.abort(), { times: 1 });
    await site.open(`?net=base&auction=${devnet.scenario("direct").auction_id}&view=caps`);
    await expect(site.failure).toHaveAttribute("data-error", "load_failed");
    await site.press("Try again");
    await expect(site.page).toHaveTitle(/^MATCH/);
  });
}

test("a downloaded view shows its progress, and Cancel ends its requests", async ({
  site,
  devnet,
}) => {
  let open = 0;
  using api = await serve((_, response) => {
    open++;
    response.on("close", () => open--);
  });
  site.config = { ...devnet.endpoints, apiUrl: api.url };
  await site.open(`?net=base&auction=${devnet.scenario("direct").auction_id}`);
  await expect(site.page.getByText(/\d+ of \d+ requests answered/)).toBeVisible();
  await expect.poll(() => open).toBeGreaterThan(0);
  await site.press("Cancel");
  await expect.poll(() => open, { timeout: 5000 }).toBe(0);
  await expect(site.failure).toHaveCount(0);
});

test("the form works before any WebAssembly has arrived", async ({ site, devnet }) => {
  const { page } = site;
  const names = watchDownloads(site);
  let release = () => {};
  const released = new Promise<void>((done) => {
    release = done;
  });
  await page.route("**/*.wasm", (route) => released.then(() => route.continue()));
  await page.goto(site.url, { waitUntil: "commit" });
  await page.getByLabel("Network", { exact: true }).selectOption("base");
  await expect.poll(() => names).toContain("config.json");
  await site.paste(devnet.scenario("direct").tx);
  await expect(page.getByRole("progressbar")).toBeVisible();
  const early = names.length;
  release();
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  const late = names.slice(early).filter((name) => !name.startsWith("cowitness-view-"));
  expect(late.filter((name) => !name.startsWith("icon"))).toEqual([]);
});

test("the plain form lists the chains that the core knows", async ({ site }) => {
  const schema = JSON.parse(readFileSync(resolve(root, "schemas/certificate.json"), "utf8"));
  const known = schema.$defs.Network.oneOf.map((it: { const: string }) => it.const);
  await site.open();
  const options = site.page.locator("#network option:not([value=auto])");
  expect(await options.evaluateAll((all) => all.map((it) => it.getAttribute("value")))).toEqual(
    known,
  );
});
