// The built page in a browser, and what tests do with it.
import { readFile } from "node:fs/promises";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { serveSite } from "./host.ts";
import { type Devnet, type Endpoints, startDevnet } from "./servers.ts";

export class Site {
  readonly page: Page;
  /** What `config.json` holds. */
  config: Endpoints | string;
  url = "";

  constructor(page: Page, config: Endpoints) {
    this.page = page;
    this.config = config;
  }

  async open(query = "") {
    await this.page.goto(this.url + query);
    // The app writes the footer as it starts.
    await expect(this.page.getByRole("contentinfo")).toContainText("cowitness");
  }

  get box() {
    return this.page.getByRole("textbox", { name: /explorer link/ });
  }

  get verdict() {
    return this.page.locator("[data-verdict]");
  }

  get failure() {
    return this.page.locator("[data-error]");
  }

  get report() {
    return this.page.locator(".report");
  }

  async paste(text: string) {
    await this.box.fill(text);
    await this.box.press("Enter");
  }

  async press(name: string | RegExp) {
    const options = { name, exact: true };
    await this.page.getByRole("button", options).or(this.page.getByRole("link", options)).click();
  }

  async download(label: string) {
    const download = this.page.waitForEvent("download");
    await this.press(`Download ${label}`);
    return readFile(await (await download).path(), "utf8");
  }

  async drop(name: string, content: string | Buffer) {
    await this.dropAll({ [name]: content });
  }

  /** Drops several files at once, given by their names. */
  async dropAll(files: Record<string, string | Buffer>) {
    const encoded = Object.entries(files).map(([name, content]) => ({
      name,
      base64: Buffer.from(content).toString("base64"),
    }));
    const dataTransfer = await this.page.evaluateHandle((encoded) => {
      const transfer = new DataTransfer();
      for (const { name, base64 } of encoded) {
        const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
        transfer.items.add(new File([bytes], name));
      }
      return transfer;
    }, encoded);
    await this.page.dispatchEvent("main", "drop", { dataTransfer });
  }

  /** On a phone in the dark and on a desktop in the light. `COWITNESS_SCREENSHOTS` names a folder for all four. */
  async expectAccessible(name: string) {
    const { page } = this;
    const folder = process.env.COWITNESS_SCREENSHOTS;
    const looks = [
      [360, "dark"],
      [1200, "light"],
    ] as const;
    const others = folder
      ? ([
          [360, "light"],
          [1200, "dark"],
        ] as const)
      : [];
    for (const [width, colorScheme] of [...others, ...looks]) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      if (folder)
        await page.screenshot({
          path: `${folder}/${name}-${width}-${colorScheme}.png`,
          fullPage: true,
        });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
        width,
      );
      const { violations } = await new AxeBuilder({ page })
        .setLegacyMode()
        .options({ preload: false })
        .analyze();
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
    }
  }
}

export const test = base.extend<{ site: Site }, { devnet: Devnet }>({
  devnet: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the pattern
    async ({}, use) => {
      const devnet = await startDevnet();
      await use(devnet);
      devnet.stop();
    },
    { scope: "worker", timeout: 300_000 },
  ],
  // Every test also shows that the page stays on loopback, within its policy, and does not crash.
  site: async ({ page, devnet }, use) => {
    const site = new Site(page, devnet.endpoints);
    using host = await serveSite(() => site.config);
    site.url = host.url;
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!/^(blob:)?http:\/\/(127\.0\.0\.1|localhost):/.test(request.url()))
        faults.push(request.url());
    });
    await use(site);
    expect(faults).toEqual([]);
  },
});
