import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = execFileSync("sh", ["-c", "command -v chromium || command -v google-chrome"]);

export default defineConfig({
  outputDir: "../../target/browser-tests",
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    // It would download every view in each test. offline.spec.ts allows it.
    serviceWorkers: "block",
    launchOptions: {
      executablePath: chromium.toString().trim(),
      chromiumSandbox: process.getuid?.() !== 0,
      // Whatever the page tries, nothing leaves this machine.
      args: [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        "--disable-gpu",
        "--disable-quic",
      ],
    },
  },
});
