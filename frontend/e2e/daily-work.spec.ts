import { readFile } from "node:fs/promises";
import { createSchedule, expect, expectAccessible, field, press, region, runNow, test, visit } from "./harness";

test("a sentence becomes a draft, which is tried out before it runs", async ({ page, llm, modelId: _ }) => {
  const draft = {
    name: "Tickets",
    prompt: "Fasse die Tickets zusammen.",
    cron: "0 8 * * 1-5",
    everyMinutes: 0,
    once: "",
    timeZone: "Europe/Berlin",
  };
  llm.reply(JSON.stringify(draft), "Drei offene Tickets.");
  await page.goto("/scheduler/new");
  await field(page, "Describe it").fill("Fasse werktags um 8 die Tickets zusammen");
  await press(page, "Draft it");
  await expect(field(page, "Name")).toHaveValue("Tickets");
  await expect(region(page, "Preview")).toContainText("Weekdays at 08:00, Berlin time");
  await press(page, "Create schedule");

  await press(page, "Test run");
  await expect(region(page, "Result")).toContainText("Drei offene Tickets.");
  await expect(region(page, "Test run")).toContainText("Cost in 30 days");
  await expectAccessible(page);
});

test("a row is rescheduled with the keyboard alone", async ({ page, api, modelId }) => {
  await createSchedule(api, { name: "Digest", prompt: "Sum up", target: { modelId } });
  await page.goto("/scheduler");
  const more = page.getByRole("button", { name: "More actions: Digest" });
  const timings = [
    { typed: "15m", words: "Every 15 minutes" },
    { typed: "7200000", words: "Every 2 hours" },
    { typed: "30 6 * * 1", words: "Mondays at 06:30" },
  ];
  for (const { typed, words } of timings) {
    await more.press("Enter");
    await page.getByRole("menuitem", { name: "Reschedule" }).press("Enter");
    await expect(field(page, "When")).toBeFocused();
    await field(page, "When").fill(typed);
    await expect(region(page, "Preview")).toContainText(words);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("table")).toContainText(words);
    await expect(more).toBeFocused();
  }
});

test("results are compared, exported as text, and reached from the sidebar", async ({ page, api, llm, modelId }) => {
  const id = await createSchedule(api, { name: "=Stock", prompt: "Count", target: { modelId } });
  await page.goto("/inbox");
  const recent = page.getByRole("navigation").getByRole("link", { name: "=Stock" });
  await expect(recent).toHaveAttribute("href", /schedule=/);
  llm.reply("We have 12 desks.", "We have 9 desks.");
  await runNow(api, id);
  await runNow(api, id);
  await expect(recent).toHaveAttribute("href", /^\/c\//);
  await recent.click();
  await page.getByRole("link", { name: "Open run" }).nth(1).click();
  await expect(region(page, "Changes since the last result").locator("mark")).toHaveText(["12", "9"]);

  await press(page, "Run history");
  await page.getByRole("tab", { name: "Trends" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("100% completed");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download history as CSV")]);
  expect(await readFile(await download.path(), "utf8")).toContain("'=Stock");
});

test("someone who is no admin gets no error on any screen that they are offered", async ({
  belfry,
  openAs,
  modelId: _,
}) => {
  const page = await openAs(await belfry.createUser("Jonas"));
  const errors: unknown[] = [];
  page.on("response", async (response) => {
    const answer = response.url().endsWith("/graphql") && (await response.json().catch(() => null));
    if (answer?.errors) errors.push(answer.errors);
  });
  await page.goto("/settings/profile");
  await expect(page.getByRole("heading", { name: "Profile" })).toBeVisible();
  const offered = await page
    .locator('nav a[href^="/"]')
    .evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
  expect(offered).toContain("/settings/tokens");
  expect(offered).not.toContain("/settings/users");
  for (const address of new Set(offered)) await visit(page, address);
  expect(errors).toEqual([]);
});
