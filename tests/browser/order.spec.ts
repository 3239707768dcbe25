import { expect } from "@playwright/test";
import { cli, startWorld } from "./support/servers.ts";
import { test } from "./support/site.ts";

test("a pasted order is shown whole, and Back returns to it as it was left", async ({
  site,
  devnet,
}) => {
  const { page } = site;
  const { tx, order_uids } = devnet.scenario("partial-fill-1");
  const [uid] = order_uids;
  const fill = page.locator(`.report a[href="?net=base&tx=${tx}&order=${uid}"]`);
  await site.open();
  await site.paste(uid);
  await expect(page).toHaveURL(`${site.url}?net=base&order=${uid}&view=order`);
  await site.expectAccessible("order");
  const { fills, sold, received } = JSON.parse(
    await cli(["order", uid, "--json"], devnet.endpoints),
  );
  expect(JSON.parse(await site.download("JSON"))).toMatchObject({ fills, sold, received });

  await fill.click();
  await expect(site.box).toHaveValue(tx);
  await expect(site.verdict).toHaveAttribute("data-verdict", "PASS");
  await page.goBack();
  await expect(site.box).toHaveValue(uid);
  await expect(fill).toBeFocused();
});

test("an unfilled order gives its reason, and a TWAP is one thing", async ({ site }) => {
  using world = await startWorld("--orders");
  const { expired, twap_creation, twap_parts } = world.said;
  site.config = world.endpoints;
  await site.open(`?net=base&order=${expired}`);
  await expect(site.report).toContainText(/EXPIRED.*Why it did not fill/);
  await site.expectAccessible("unfilled");

  const states = async () =>
    JSON.parse(await site.download("JSON")).parts.map((part: { status: string }) => part.status);
  await site.paste(twap_parts[0]);
  await expect(site.report).toContainText("TWAP");
  expect(await states()).toEqual(["filled", "missed", "open", "to_come"]);
  await site.expectAccessible("twap");
  await site.paste(twap_creation);
  await site.press("See whether it placed an order or a TWAP");
  expect(await states()).toEqual(["filled", "missed", "open", "to_come"]);
});
