// What the page says when a node, the API or the bucket fails.
import { expect } from "@playwright/test";
import { CORS, relay, serve } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("a hash whose chain is down is headed by the outage, and that chain's node is asked for", async ({
  site,
  devnet,
}) => {
  const { page } = site;
  const [node] = devnet.endpoints.rpcUrls.base;
  using down = await relay(node, () => 401);
  using ethereum = await serve((_, response) =>
    response.writeHead(200, CORS).end('{"result":null}'),
  );
  site.config = { ...devnet.endpoints, rpcUrls: { mainnet: [ethereum.url], base: [down.url] } };
  await site.open();
  await site.paste(devnet.scenario("direct").tx);
  await expect(site.failure.getByRole("heading")).toHaveText("No node of Base could be reached");
  await expect(site.failure).toContainText("401");

  await site.press("Change endpoints");
  await page.getByLabel("RPC URLs").fill(node);
  await site.press("Save");
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  const stored = await page.evaluate(() => localStorage.getItem("cowitness.endpoints.1"));
  expect(JSON.parse(stored ?? "").rpcUrls).toEqual({ mainnet: [ethereum.url], base: [node] });
});

test("an Ethereum link to a Base hash offers Base", async ({ site, devnet }) => {
  const { tx } = devnet.scenario("direct");
  using ethereum = await serve((_, response) =>
    response.writeHead(200, CORS).end('{"result":null}'),
  );
  const rpcUrls = { ...devnet.endpoints.rpcUrls, mainnet: [ethereum.url] };
  site.config = { ...devnet.endpoints, rpcUrls };
  await site.open();
  await site.paste(`https://etherscan.io/tx/${tx}`);
  await expect(site.failure).toContainText("not on Ethereum, but on Base");
  await site.press("Check it on Base");
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
});

test("fills that were not listed are explained, and can be tried again", async ({
  site,
  devnet,
}) => {
  const { tx, order_uids } = devnet.scenario("partial-fill-2");
  let isDown = true;
  using api = await relay(devnet.endpoints.apiUrl, (path) =>
    isDown && path.includes("/trades") ? 500 : undefined,
  );
  site.config = { ...devnet.endpoints, apiUrl: api.url };
  await site.open(`?net=base&tx=${tx}&order=${order_uids[0]}`);
  await expect(site.page.locator(".notice")).toContainText(/did not list this order's fills.*500/);
  isDown = false;
  await site.press("Try again");
  await expect(site.page.getByRole("link", { name: "in block" })).toBeVisible();
  await expect(site.page.locator(".notice")).toHaveCount(0);
});

test("amounts in atoms are explained, and can be tried again", async ({ site, devnet }) => {
  let isDown = true;
  using node = await relay(devnet.endpoints.rpcUrls.base[0], (_, body) =>
    isDown && body.includes('"eth_call"') ? 500 : undefined,
  );
  site.config = { ...devnet.endpoints, rpcUrls: { base: [node.url] } };
  await site.open(`?net=base&tx=${devnet.scenario("direct").tx}`);
  await expect(site.page.locator(".notice")).toContainText(/symbol or decimals.*500/);
  isDown = false;
  await site.press("Try again");
  await expect(site.page.locator(".swap")).toContainText("WETH");
});

test("an API that answers 429 with its real CORS headers is waited for", async ({
  site,
  devnet,
}) => {
  const refused = new Set<string>();
  using api = await relay(devnet.endpoints.apiUrl, (path) =>
    refused.has(path) ? undefined : refused.add(path) && 429,
  );
  site.config = { ...devnet.endpoints, apiUrl: api.url };
  await site.open(`?net=base&tx=${devnet.scenario("ten-orders").tx}`);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  expect(refused.size).toBeGreaterThan(1);
});

test("a bucket's failure is given with its true cause and the body's address", async ({
  site,
  devnet,
}) => {
  const id = devnet.scenario("direct").auction_id;
  using bucket = await relay(devnet.endpoints.bucketUrl, () => 500);
  site.config = { ...devnet.endpoints, bucketUrl: bucket.url };
  await site.open(`?net=base&auction=${id}&view=caps`);
  const address = `${bucket.url}/prod/base/auction/${id}.json`;
  await expect(site.failure.getByRole("link")).toHaveAttribute("href", address);
  await expect(site.failure).toContainText("HTTP 500");
  await expect(site.failure).not.toContainText("CORS");
  await site.expectAccessible("bucket-down");
});
