import { expect } from "@playwright/test";
import { serve } from "./support/servers.ts";
import { Site, test } from "./support/site.ts";

const withoutCors = () => serve((_, response) => response.end("{}"));

test("a node that refuses browsers names CORS, and settings mend it", async ({ site, devnet }) => {
  const { page } = site;
  using node = await withoutCors();
  site.config = { ...devnet.endpoints, rpcUrls: { base: [`${node.url}/secret-key`] } };
  await site.open(`?net=base&tx=${devnet.scenario("direct").tx}`);
  await expect(site.failure).toHaveAttribute("data-error", "node_unreachable");
  await expect(site.failure).toContainText("CORS");
  await expect(site.failure).not.toContainText("secret-key");
  await expect(site.verdict).toHaveCount(0);
  await site.expectAccessible("unreachable");

  await site.press("Change endpoints");
  const nodes = page.getByLabel("RPC URLs");
  for (const [url, cause] of [
    ["wss://localhost", "not an http"],
    ["http://node.example", "only for localhost"],
  ]) {
    await nodes.fill(url);
    await site.press("Save");
    await expect(page.getByRole("dialog")).toContainText(cause);
  }
  await site.expectAccessible("settings");
  await nodes.fill(
    devnet.endpoints.rpcUrls.base[0].replace("127.0.0.1", "user:password@localhost"),
  );
  await site.press("Save");
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await page.reload();
  await expect(site.verdict).toContainText("http://localhost");
  expect(await site.download("Bundle")).not.toContain("password");

  await site.press(/^Endpoints/);
  await site.press("Reset");
  await expect(site.failure).toHaveAttribute("data-error", "node_unreachable");
});

test("without the API, the on-chain checks still show", async ({ site, devnet }) => {
  using api = await withoutCors();
  site.config = { ...devnet.endpoints, apiUrl: api.url };
  await site.open(`?net=base&tx=${devnet.scenario("direct").tx}`);
  await expect(site.verdict).toHaveAttribute("data-verdict", "UNCERTAIN");
  await expect(site.page.locator(".notice")).toContainText("CORS");
  await expect(site.page.locator('[data-check="C16.signatures"]')).toContainText("PASS");
});

test("progress shows while a node is silent, and Cancel ends its requests", async ({
  site,
  devnet,
}) => {
  let open = 0;
  using node = await serve((request, response) => {
    response
      .setHeader("Access-Control-Allow-Origin", "*")
      .setHeader("Access-Control-Allow-Headers", "*");
    if (request.method === "OPTIONS") return void response.end();
    open++;
    response.on("close", () => open--);
  });
  site.config = { ...devnet.endpoints, rpcUrls: { base: [node.url] } };
  await site.open(`?net=base&tx=${devnet.scenario("direct").tx}`);
  await expect(site.page.getByText(/\d+ of \d+ requests answered/)).toBeVisible();
  await site.expectAccessible("busy");
  await expect.poll(() => open).toBeGreaterThan(0);
  await site.press("Cancel");
  await expect.poll(() => open, { timeout: 5000 }).toBe(0);
  await expect(site.page.getByRole("progressbar")).toHaveCount(0);
});

test("a misspelt config.json stops all fetching", async ({ site, devnet }) => {
  site.config = '{ "publicEndpoints": false, "apiURL": "" }';
  await site.open(`?net=base&tx=${devnet.scenario("direct").tx}`);
  await expect(site.failure).toContainText(/config\.json.*apiURL/);
  site.config = `\ufeff${JSON.stringify(devnet.endpoints, null, 2).replaceAll("\n", "\r\n")}`;
  await site.page.reload();
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
});

test("saving in an older tab keeps what a newer one saved", async ({ site, devnet, context }) => {
  const newer = new Site(await context.newPage(), devnet.endpoints);
  newer.url = site.url;
  await Promise.all([site.open(), newer.open()]);
  await site.press(/^Endpoints/);
  await newer.press(/^Endpoints/);
  await newer.page.getByLabel("Staging API").fill("http://localhost:1/staging");
  await newer.press("Save");
  await site.page.getByLabel("Bucket of auction bodies").fill("http://localhost:1/bucket");
  await site.press("Save");
  const stored = await site.page.evaluate(() => localStorage.getItem("cowitness.endpoints.1"));
  expect(JSON.parse(stored ?? "")).toEqual({
    ...devnet.endpoints,
    stagingApiUrl: "http://localhost:1/staging",
    bucketUrl: "http://localhost:1/bucket",
  });
});
