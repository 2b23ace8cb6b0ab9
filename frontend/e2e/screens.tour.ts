import { expect, test, visit } from "./harness";
import { furnish } from "./harness/office";

const hour = 3_600_000;
const [language = "en", scheme = "light", width = "1360"] = (process.env.TOUR ?? "").split(",").filter(Boolean);
const only = new RegExp(process.env.TOUR_SCREENS ?? "");

test.use({
  locale: language,
  colorScheme: scheme === "dark" ? "dark" : "light",
  viewport: { width: Number(width), height: 860 },
});

test("takes a picture of every screen", async ({ page, belfry, api, llm, modelId, receiver }) => {
  test.setTimeout(900_000);
  const { screens, schedules } = await furnish({ belfry, api, llm, modelId, receiver });
  receiver.handle = ({ path }, response) =>
    response.writeHead(path === "/stock" && receiver.requests.length === 30 ? 404 : 200).end("ok");
  const range = { from: new Date(Date.now() - 96 * hour), to: new Date() };
  const backfills = [
    { id: schedules.ping, count: 48 },
    { id: schedules.check, count: 12 },
    { id: schedules.sales, count: 4 },
  ];
  for (const { id, count } of backfills) {
    await api(
      "mutation ($id: ID!, $from: Time!, $to: Time!, $count: Int!) { backfill(scheduleId: $id, from: $from, to: $to, confirmCount: $count) }",
      { id, count, ...range },
    );
  }
  await expect.poll(() => receiver.requests.length).toBeGreaterThan(55);
  await page.goto("/scheduler");
  await expect(page.getByRole("table")).toBeVisible();
  for (const [screen, address] of Object.entries(screens).filter(([screen]) => only.test(screen))) {
    await visit(page, address);
    // Charts and graphs measure their room first.
    await page.waitForTimeout(400);
    await page.screenshot({
      path: `.cache/tour/${language}-${scheme}-${width}/${screen}.png`,
      fullPage: !/^\/(scheduler\?|c\/)/.test(address),
    });
  }
});
