import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { cli, root } from "./support/servers.ts";
import { test } from "./support/site.ts";

const dishonest = readFileSync(resolve(root, "cli/demo/dishonest.json"), "utf8");

test("the page's bundle verifies offline, here and on the command line", async ({
  site,
  devnet,
  context,
}, info) => {
  await site.open(`?net=base&tx=${devnet.scenario("hooks").tx}`);
  const [bundle, certificate] = [await site.download("Bundle"), await site.download("JSON")];
  writeFileSync(info.outputPath("bundle.json"), bundle);
  expect(await cli(["verify", "--json", info.outputPath("bundle.json")])).toBe(certificate);
  await expect(site.page.locator("#price p")).toBeVisible();
  await context.setOffline(true);
  await site.drop("bundle.json", bundle);
  await expect(site.page.getByText("Verified offline")).toBeVisible();
  await expect(site.page).toHaveURL(site.url);
  expect(await site.download("JSON")).toBe(certificate);
  await site.expectAccessible("bundle");
});

test("a bundle is read however an editor saved it", async ({ site }) => {
  const marked = `\ufeff${dishonest.replaceAll("\n", "\r\n")}`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    await site.open();
    const file = {
      name: "bundle.txt",
      mimeType: "text/plain",
      buffer: Buffer.from(marked, encoding),
    };
    await site.page.getByLabel("Verify a saved bundle").setInputFiles(file);
    await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
  }
});

test("a malformed or altered file gets its cause and no verdict", async ({ site }) => {
  const files = [
    [dishonest.replace('"overall": "VIOLATION"', '"overall": "PASS"'), "altered or damaged"],
    [JSON.stringify(JSON.parse(dishonest).certificate), "it is a certificate"],
    [Buffer.from([0x89, 0x50, 0xff, 0x00]), "expected value"],
    ["[".repeat(100_000), "no cowitness bundle"],
    [dishonest.slice(0, 5000), "EOF"],
  ] as const;
  await site.open();
  for (const [content, cause] of files) {
    await site.drop("<b>file</b>.json", content);
    await expect(site.failure).toContainText(cause);
    await expect(site.verdict).toHaveCount(0);
  }
  await site.expectAccessible("malformed");
});

test("a gzipped bundle is read as the plain one", async ({ site }) => {
  await site.open();
  await site.drop("bundle.json.gz", gzipSync(dishonest));
  await expect(site.verdict).toHaveAttribute("data-verdict", "VIOLATION");
});

test("each of several files is listed, and none hides behind a good one", async ({ site }) => {
  const honest = readFileSync(resolve(root, "cli/demo/honest.json"));
  await site.open();
  await site.dropAll({ "bad.json": dishonest, "cut.json": "{", "good.json": honest });
  await expect(site.page).toHaveTitle(/1 not checked, 1 VIOLATION, 1 PASS/);
  await expect(site.page.locator(".part > summary")).toHaveText([
    /bad\.json VIOLATION/,
    /cut\.json Not checked/,
    /good\.json PASS/,
  ]);
  await expect(site.page.locator("[data-verdict=VIOLATION]")).toBeVisible();
  await site.expectAccessible("several-files");
});
