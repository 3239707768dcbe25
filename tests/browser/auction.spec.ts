import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { CORS, cli, relay, serve, timeless } from "./support/servers.ts";
import { test } from "./support/site.ts";

const BASE_USDC = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913";
const ETHEREUM_USDC = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48";
const UNKNOWN_TOKEN = `0x${"12".repeat(20)}`;

const text = async (url: string) => (await fetch(url)).text();

test("a trade leads to its auction and its caps, as the command gives them", async ({
  site,
  devnet,
}) => {
  const { tx, auction_id } = devnet.scenario("rich-auction");
  const printed = (command: string) =>
    cli([command, `${auction_id}`, "--network", "base", "--json"], devnet.endpoints);
  await site.open(`?net=base&tx=${tx}`);
  await site.press("See its auction");
  await expect(site.page).toHaveTitle(/auction audit/);
  await expect(site.page.getByText("Custom endpoints were used")).toBeVisible();
  await site.expectAccessible("auction");
  const { overall, bids, rewards } = JSON.parse(await printed("auction"));
  expect(JSON.parse(await site.download("JSON"))).toMatchObject({ overall, bids, rewards });
  await site.press("See its penalty caps");
  await expect(site.page).toHaveTitle(/^MATCH/);
  await expect(site.page).toHaveURL(`${site.url}?net=base&auction=${auction_id}&view=caps`);
  await site.expectAccessible("caps");
  expect(timeless(await site.download("JSON"))).toEqual(timeless(await printed("penalty-cap")));
});

test("where the bucket refuses browsers, dropped files serve", async ({ site, devnet }) => {
  const { page } = site;
  const id = devnet.scenario("rich-auction").auction_id;
  const body = await devnet.body("rich-auction");
  using bucket = await serve((_, response) => response.end(body));
  site.config = { ...devnet.endpoints, bucketUrl: bucket.url };
  await site.open("?view=auction");
  await site.expectAccessible("auction-form");
  await page.getByLabel("Auction id").fill(` ${id} `);
  await site.press("Replay penalty caps");
  await expect(site.failure).toHaveAttribute("data-error", "no_network");
  await page.locator("#network").selectOption("base");
  await site.press("Replay penalty caps");
  await expect(site.failure).toContainText(/CORS.*drop the file here/);

  await site.drop("body.json.gz", gzipSync(body));
  await expect(page).toHaveTitle(/^MATCH/);
  await site.drop(
    "record.json.gz",
    gzipSync(await text(`${devnet.endpoints.apiUrl}/base/api/v2/solver_competition/${id}`)),
  );
  await expect(page).toHaveTitle(/auction audit/);
  await site.drop("cut.json", body.slice(0, 900));
  await expect(site.failure).toHaveAttribute("data-error", "bad_body");

  await site.open();
  await site.drop("body.json", body.replaceAll(new RegExp(BASE_USDC, "gi"), UNKNOWN_TOKEN));
  await expect(page.locator("#network")).toBeFocused();
  await site.expectAccessible("auction-file");
  await page.locator("#network").selectOption("base");
  await site.press("Replay penalty caps");
  await expect(page).toHaveTitle(/penalty caps/);
});

test("a body is replayed on the chain of its tokens, not on the last one viewed", async ({
  site,
  devnet,
}) => {
  const { page } = site;
  const [weth, usdc] = ["0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2", ETHEREUM_USDC];
  const order = { kind: "sell", sellToken: weth, buyToken: usdc, fullSellAmount: `${10n ** 18n}` };
  const body = JSON.stringify({
    id: "7",
    tokens: { [weth]: { referencePrice: `${10n ** 18n}` } },
    // Ethereum's cap is 4 bps of the volume, and Base's is 2.
    orders: [{ ...order, penaltyCapNative: `${4n * 10n ** 14n}` }, order],
  });
  await site.open(`?net=base&auction=${devnet.scenario("direct").auction_id}&view=caps`);
  await expect(page).toHaveTitle(/^MATCH/);
  await site.drop("body.json", body);
  await expect(site.report).toContainText("Penalty caps of Ethereum");
  await expect(site.report).toContainText("1 has no published cap, 1 matches");
  await expect(site.report).toContainText("Published: 0.0004 ETH");
  await expect(site.report).not.toContainText(/NO_PUBLISHED_CAP|\d{12}/);
});

test("a win that the API has not linked is found on the chain", async ({ site, devnet }) => {
  await site.open(`?net=base&auction=${devnet.scenario("not-indexed").auction_id}`);
  await expect(site.report).toContainText(/on time/i);
  await expect(site.report).not.toContainText("NEVER");
});

test("a node that refuses, or serves another chain, is named and costs no penalty", async ({
  site,
  devnet,
}) => {
  using refusing = await relay(devnet.endpoints.rpcUrls.base[0], () => 401);
  using ethereum = await serve((_, response) =>
    response.writeHead(200, CORS).end('{"result":"0x1"}'),
  );
  for (const [url, fault] of [
    [refusing.url, /401/],
    [ethereum.url, /chain 1\b/],
  ] as const) {
    site.config = { ...devnet.endpoints, rpcUrls: { base: [url] } };
    await site.open(`?net=base&auction=${devnet.scenario("not-indexed").auction_id}`);
    await expect(site.page.locator("#outcome")).toContainText(fault);
    await expect(site.page.locator("#outcome")).not.toContainText("NEVER");
  }
});
