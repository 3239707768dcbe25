import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { cli, reference, serve, startRecording, startWorld, timeless } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("the examples need no endpoint, and say where they are from", async ({ site }) => {
  site.config = { publicEndpoints: false };
  await site.open();
  await site.expectAccessible("home");
  await site.press("Example: an honest trade");
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await expect(site.page.getByText("local test chain")).toBeVisible();
  await site.page.goBack();
  await site.press("Example: a broken promise");
  await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
});

const VERDICTS = { "rich-auction": "PASS", "short-of-bid": "VIOLATION", late: "UNCERTAIN" };

for (const [name, verdict] of Object.entries(VERDICTS)) {
  test(`${name} is ${verdict}, and its certificate is the command's`, async ({ site, devnet }) => {
    const { tx } = devnet.scenario(name);
    await site.open();
    await site.paste(` ${tx.toUpperCase()} `);
    await expect(site.verdict).toHaveAttribute("data-verdict", verdict);
    await expect(site.verdict).toContainText(verdict);
    await expect(site.verdict).toContainText("Custom endpoints were used");
    await expect(site.page).toHaveURL(`${site.url}?net=base&tx=${tx}`);
    await site.expectAccessible(name);
    const printed = await cli(["certify", "--network", "base", "--json", tx], devnet.endpoints);
    expect(withoutChainCheck(await site.download("JSON"))).toEqual(withoutChainCheck(printed));
  });
}

/** Only the command is given nodes without their chain's name, so only it asks for their chain. */
function withoutChainCheck(json: string) {
  const certificate = timeless(json) as { evidence: { kind: string }[] };
  return {
    ...certificate,
    evidence: certificate.evidence.filter(({ kind }) => kind !== "rpc:eth_chainId"),
  };
}

test("the Base recording shows its surplus and partner fee", async ({ site }) => {
  const file = resolve(reference, "vectors/base_0x859d015d.json");
  test.skip(!existsSync(file), "the reference recordings are absent");
  using recording = await startRecording(file);
  const tx = JSON.parse(readFileSync(file, "utf8")).tx.hash;
  site.config = recording.endpoints;
  await site.open();
  await site.paste(`https://explorer.cow.fi/base/tx/${tx}?tab=orders`);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await expect(site.page.locator("dt:text-is('Surplus') + dd")).toContainText("0.002342 USDC");
  await expect(site.page.getByRole("row", { name: "Partner fee" })).toContainText("0.046816 USDC");
  await site.expectAccessible("base");
  const printed = await cli(["certify", "--network", "base", "--json", tx], recording.endpoints);
  expect(withoutChainCheck(await site.download("JSON"))).toEqual(withoutChainCheck(printed));
});

test("an order's fills are a click apart, and Back and Forward return", async ({
  site,
  devnet,
}) => {
  const [first, second] = ["partial-fill-1", "partial-fill-2"].map(devnet.scenario);
  const order = first.order_uids[0];
  await site.open(`?order=${order}&net=nowhere`);
  await expect(site.page).toHaveURL(`${site.url}?net=base&tx=${second.tx}&order=${order}`);
  await site.expectAccessible("fills");
  await site.page.getByRole("link", { name: "in block" }).click();
  await expect(site.report).toContainText(first.tx);
  await site.page.goBack();
  await expect(site.report).toContainText(second.tx);
  await site.page.goForward();
  await expect(site.report).toContainText(first.tx);
  await expect(site.box).toHaveValue(first.tx);
  await site.paste(second.tx);
  await site.press("List this order's fills");
  await expect(site.page.getByRole("link", { name: "in block" })).toBeVisible();
});

test("a link's transaction wins over its order, and it sets no endpoint", async ({
  site,
  devnet,
}) => {
  const [{ tx }, { order_uids }] = ["direct", "buy-order"].map(devnet.scenario);
  let asked = 0;
  using other = await serve((_, response) => response.end(String(++asked)));
  await site.open(`?net=auto&tx=${tx}&order=${order_uids[0]}&apiUrl=${other.url}&rpc=${other.url}`);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await expect(site.page).toHaveURL(`${site.url}?net=base&tx=${tx}`);
  expect(asked).toBe(0);
});

test("the keyboard alone checks a trade, copies its link and opens a check", async ({
  site,
  devnet,
  context,
}) => {
  const { page } = site;
  const { tx } = devnet.scenario("direct");
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const tabTo = async (selector: string) => {
    for (let left = 40; left > 0 && !(await page.locator(`${selector}:focus`).count()); left--) {
      await page.keyboard.press("Tab");
    }
  };
  await site.open();
  await tabTo(".ask input");
  await page.keyboard.insertText(tx);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toContainText(
    "PASS: This settlement did what its auction promised.",
  );
  await expect(page.locator("#outcome")).toBeFocused();
  await tabTo("button[data-copy]");
  await page.keyboard.press("Enter");
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toBe(`${site.url}?net=base&tx=${tx}`);
  await tabTo(".checks summary");
  await page.keyboard.press("Enter");
  await expect(page.getByText("A settlement calls CoW's contract")).toBeVisible();
});

test("a token whose symbol is markup stays text, also in the saved page", async ({
  site,
  devnet,
}) => {
  const { page } = site;
  await site.open(`?net=base&tx=${devnet.scenario("markup-token").tx}`);
  await expect(page.locator(".swap")).toContainText("<img src=x");
  await expect(page.locator("img")).toHaveCount(0);
  await site.expectAccessible("markup");
  const saved = await site.download("HTML");
  expect(saved).toContain("&lt;img src=x");
  expect(saved).not.toContain("<img");
});

test("what is no trade gets its cause, and stays out of the address", async ({ site }) => {
  await site.open("?example=honest");
  await site.paste("https://node.example/v2/secret-key");
  await expect(site.failure).toContainText("The link leads to no transaction or order");
  await expect(site.page).toHaveURL(site.url);
  await site.paste(`0x${"12".repeat(32)}`);
  await expect(site.failure).toHaveAttribute("data-error", "unknown_transaction");
  await site.open("?tx=<b>1</b>");
  await expect(site.failure).toHaveAttribute("data-error", "bad_subject");
});

test("the first screen holds what happened, the amounts and the whole cost", async ({
  site,
  devnet,
}) => {
  for (const [width, height] of [
    [1280, 800],
    [360, 640],
  ]) {
    await site.page.setViewportSize({ width, height });
    await site.open();
    await site.paste(devnet.scenario("direct").tx);
    const outcome = site.page.locator(".outcome");
    await expect(outcome).toContainText(
      /sold [\d.]+ WETH for [\d,.]+ USDC.*promised.*All fees: .*\$.*%/,
    );
    await expect(outcome).toBeInViewport({ ratio: 1 });
  }
});

test("a shortfall is no fee, and comes with what to do", async ({ site, devnet }) => {
  await site.open();
  await site.paste(devnet.scenario("short-of-bid").tx);
  await expect(site.page.locator(".outcome")).toContainText(/USDC.* worse than it was promised/);
  await expect(site.page.getByRole("heading", { name: "What to do" })).toBeVisible();
  await expect(site.page.getByRole("row", { name: /Short/ })).toContainText("USDC");
});

test("a transaction that is no trade is headed so", async ({ site, devnet }) => {
  const call = { jsonrpc: "2.0", id: 1, method: "eth_getBlockByNumber", params: ["0x2", false] };
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch(devnet.endpoints.rpcUrls.base[0], {
    method: "POST",
    headers,
    body: JSON.stringify(call),
  });
  await site.open();
  await site.paste((await answer.json()).result.transactions[0]);
  await expect(site.report.getByRole("heading", { level: 1 })).toHaveText(
    "This is no CoW Protocol trade",
  );
});

test("the fair-price check runs by itself, and offers the claim", async ({ site }) => {
  using world = await startWorld("--pools");
  const price = site.page.locator("#price");
  site.config = world.endpoints;
  await site.open(`?net=base&tx=${world.said.prices.fair}`);
  await expect(price).toContainText(/Was the price fair\? Yes.*A fair price/);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await site.paste(world.said.prices.poor);
  await expect(price).toContainText("grounds for a claim");
  await expect(site.verdict).toHaveAttribute("data-verdict", "UNCERTAIN");
  await site.expectAccessible("poor-price");
  expect(await site.download("Claim")).toContain(world.said.prices.poor);
  await site.drop("bundle.json", await site.download("Bundle"));
  await expect(site.page.locator('[data-check="C21.best-price"]')).toContainText("UNCERTAIN");
});
