import { expect, seriousFaults, test, visit } from "./harness";
import { furnish } from "./harness/office";

const ways = [
  { name: "in English, light and wide", locale: "en-US", colorScheme: "light", width: 1360 },
  { name: "in German, dark and at 375 px", locale: "de-DE", colorScheme: "dark", width: 375 },
] as const;

for (const { name, locale, colorScheme, width } of ways) {
  test.describe(name, () => {
    test.use({ locale, colorScheme, viewport: { width, height: 860 } });

    test("every screen fits, shows no error and passes axe", async ({ page, belfry, api, llm, modelId, receiver }) => {
      test.setTimeout(600_000);
      const { screens } = await furnish({ belfry, api, llm, modelId, receiver });
      const faults: string[] = [];
      page.on("response", async (response) => {
        const answer = response.url().endsWith("/graphql") && (await response.json().catch(() => null));
        if (answer?.errors) faults.push(JSON.stringify(answer.errors));
      });
      await page.goto("/scheduler");
      await expect(page.getByRole("table")).toBeVisible();
      for (const [screen, address] of Object.entries(screens)) {
        await visit(page, address);
        const found = await seriousFaults(page);
        if ((await page.evaluate(() => document.documentElement.scrollWidth)) > width) found.push("too wide");
        faults.push(...found.map((fault) => `${screen}: ${fault}`));
      }
      expect(faults).toEqual([]);
    });
  });
}
