import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const chromium = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

const wait = Number(process.env.E2E_WAIT_MS ?? 30_000);

export default defineConfig({
  testDir: "e2e",
  // Benchmarks and the screenshot tour are asked for by name; they are no part of the tests.
  testMatch: `*.${process.env.E2E_KIND ?? "spec"}.ts`,
  workers: 2,
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  timeout: 180_000,
  expect: { timeout: wait },
  reporter: "list",
  use: {
    // With none on PATH, Playwright looks for the one that it installs itself.
    launchOptions: { executablePath: chromium },
    viewport: { width: 1360, height: 860 },
    locale: "en-US",
    timezoneId: "Europe/Berlin",
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: wait,
    screenshot: "only-on-failure",
  },
});
