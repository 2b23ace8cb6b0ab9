import type { Page } from "@playwright/test";
import { createSchedule, expect, expectAccessible, runNow, test } from "./harness";

const row = (page: Page, name: string) =>
  page.getByRole("row").filter({ has: page.getByRole("link", { name, exact: true }) });
const names = (page: Page) => page.getByRole("table").getByRole("link");

test("the list searches, filters by its counters and keeps that in the address", async ({
  page,
  api,
  modelId,
  receiver,
}) => {
  const target = { handler: { name: "http", config: { url: receiver.url } } };
  await createSchedule(api, { name: "Ping", target, tags: ["ops"] });
  await createSchedule(api, { name: "Orphan", prompt: "Summarise the invoices", target: { modelId } });
  await createSchedule(api, { name: "Resting", target, paused: true });
  await page.goto("/");
  await expect(names(page)).toHaveText(["Resting", "Orphan", "Ping"]);

  await row(page, "Resting").getByRole("button", { name: "Run now" }).focus();
  await expect(page.getByRole("tooltip")).toHaveText("Run now");

  await api("mutation ($id: ID!) { deleteModel(id: $id) }", { id: modelId });
  await expect(row(page, "Orphan")).toContainText("No handler");
  await expectAccessible(page);

  await page.getByRole("searchbox").fill("INVOICES");
  await expect(names(page)).toHaveText(["Orphan"]);
  await page.getByRole("searchbox").fill("no such thing");
  await page.getByRole("button", { name: "Show all schedules" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("");

  await page.getByRole("button", { name: "Filters" }).click();
  await page.getByLabel("Tag").selectOption("ops");
  await expect(names(page)).toHaveText(["Ping"]);
  await page.getByRole("switch", { name: "Only not runnable" }).click();
  await expect(names(page)).toHaveText(["Orphan"]);
  await page.reload();
  await page.getByRole("button", { name: "Not runnable 1", pressed: true }).click();
  await expect(names(page)).toHaveText(["Ping"]);

  await page.goto("/scheduler?infrastructure=true");
  await expect(page.getByRole("row").filter({ hasText: "System" }).first()).toBeVisible();
});

test("rows are switched, duplicated and deleted, one at a time and in bulk", async ({ page, api, receiver }) => {
  const target = { handler: { name: "http", config: { url: receiver.url } } };
  for (const name of ["One", "Two"]) await createSchedule(api, { name, target });
  await page.goto("/scheduler");

  await row(page, "One").getByRole("switch").click();
  await expect(row(page, "One")).toContainText("Paused");
  await row(page, "Two").getByRole("button", { name: "Run now" }).click();
  await expect(row(page, "Two")).toContainText("1 run, 0 failures");

  await page.getByRole("checkbox", { name: "Select all" }).check();
  await createSchedule(api, { name: "Three", target });
  await expect(page.getByRole("navigation").getByRole("link", { name: "Three" })).toBeVisible();
  await expect(names(page)).toHaveText(["Two", "One"]);
  await page.getByRole("button", { name: "Duplicate" }).click();
  await expect(names(page)).toHaveCount(5);

  await row(page, "One (copy)").getByRole("checkbox").check();
  await row(page, "Two (copy)").getByRole("checkbox").check();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog", { name: "Delete 2 schedules?" }).getByRole("button", { name: "Delete" }).click();
  await expect(names(page)).toHaveText(["Three", "Two", "One"]);

  await page.keyboard.press("Control+k");
  await page.getByPlaceholder("A schedule, a page or a command").fill("Three");
  await expect(page.getByRole("dialog").getByRole("button", { name: "Three" })).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "Three" })).toBeVisible();
});

test("the editor shows errors at their field, loses nothing, and reopens as it was made", async ({
  page,
  api,
  receiver,
}) => {
  await page.goto("/scheduler/new?target=HANDLER");
  const name = page.getByRole("textbox", { name: "Name", exact: true });
  const url = page.getByRole("textbox", { name: "Address", exact: true });
  const preview = page.getByRole("region", { name: "Preview" });
  await name.fill("Month end");
  await url.fill("not an address");
  await page.getByLabel("Repeat").selectOption("custom");
  await page.getByLabel("Cron expression").fill("61 9 * * *");
  await expect(page.getByLabel("Cron expression")).toHaveAccessibleDescription(/61/);

  await page.getByLabel("Repeat").selectOption("businessDay");
  await page.getByLabel("Business day of the month").selectOption("Last");
  await page.getByText("Dates and holidays").click();
  await page.getByLabel("Not before", { exact: true }).fill("2040-05-01");
  await expect(preview.getByRole("listitem").first()).toContainText("Thu, May 31, 2040");
  await page.getByLabel("Skip a date").fill("2040-05-31");
  await page.keyboard.press("Enter");
  await expect(preview.getByRole("listitem").first()).toContainText("Wed, May 30, 2040");
  await page.getByText("More options").click();
  await page.getByLabel("If runs overlap").selectOption("QUEUE");

  await page.getByRole("button", { name: "Create schedule" }).click();
  await expect(url).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);
  await page.reload();
  await expect(name).toHaveValue("Month end");
  await url.fill(receiver.url);
  await page.getByRole("button", { name: "Create schedule" }).click();

  const pane = page.getByRole("dialog", { name: "Month end" });
  await expect(pane).toContainText("Queue the new run");
  const id = new URL(page.url()).searchParams.get("schedule");
  await pane.getByRole("link", { name: "Edit" }).click();
  await expect(page.getByLabel("Repeat")).toHaveValue("businessDay");

  await name.fill("Closing");
  await api('mutation ($id: ID!) { updateSchedule(id: $id, input: { description: "From a colleague" }) { id } }', {
    id,
  });
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.getByRole("button", { name: "Save mine anyway" }).click();
  await expect(page.getByRole("dialog", { name: "Closing" })).toContainText("From a colleague");
});

test("a schedule that keeps failing says why, and is resumed, cancelled and backfilled", async ({
  page,
  api,
  receiver,
}) => {
  receiver.handle = (_, response) => response.writeHead(503).end("down for repairs");
  const id = await createSchedule(api, {
    name: "Export",
    target: { handler: { name: "http", config: { url: receiver.url } } },
    policy: { maxRetries: 1, retryDelay: 100, deadLetterAfter: 1 },
  });
  const failed = await runNow(api, id, "FAILED");
  await page.goto(`/runs/${failed}`);
  await expect(page.getByRole("region", { name: "Timeline" })).toContainText(/Attempt 1 failed.*503/);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Run history" }).click();
  const pane = page.getByRole("dialog", { name: "Export" });
  const runs = pane.getByRole("listitem");
  await expect(runs).toContainText([/Failed.*1 retry.*503/]);
  await expect(pane).toContainText(/Stopped .*, after a failed run\./);
  await pane.getByRole("button", { name: "Resume" }).click();
  await expect(pane).toContainText("Next run");

  receiver.handle = () => {};
  await pane.getByRole("button", { name: "Run now" }).click();
  await expect(runs.first()).toContainText("Running");
  await pane.getByRole("button", { name: "Cancel run" }).click();
  await expect(runs.first()).toContainText("Cancelled");

  receiver.handle = (_, response) => response.end("ok");
  await pane.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Backfill" }).click();
  const backfill = page.getByRole("dialog", { name: "Backfill" });
  await backfill.getByLabel("From").fill("2026-03-01T00:00");
  await backfill.getByLabel("To").fill("2026-03-03T23:00");
  await backfill.getByRole("button", { name: "Start 3 runs" }).click();
  await expect(runs.filter({ hasText: /Completed.*Backfill/ })).toHaveCount(3);
  await page.keyboard.press("Escape");
  await expect(pane).toBeHidden();
});

test("a model's answer stays text and loads nothing from elsewhere", async ({ page, api, llm, modelId, receiver }) => {
  llm.reply(
    `**Totals** <img src="${receiver.url}/a.png"> <script>document.title = "x"</script>\n\n![chart](${receiver.url}/b.png)`,
  );
  const run = await runNow(api, await createSchedule(api, { name: "Totals", prompt: "Add up", target: { modelId } }));
  await page.goto(`/runs/${run}`);
  const result = page.getByRole("region", { name: "Result", exact: true });
  await expect(result.getByRole("link", { name: "chart" })).toBeVisible();
  await expect(result).toContainText("<script>");
  await expect(result.locator("img")).toHaveCount(0);
  expect(receiver.requests).toEqual([]);
});

test("it speaks German and Korean, in the dark, on a phone", async ({ page, api, receiver }) => {
  await createSchedule(api, {
    name: "A name that is far too long for a row on a phone",
    target: { handler: { name: "http", config: { url: receiver.url } } },
  });
  await page.setViewportSize({ width: 375, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/scheduler");
  await page.getByRole("button", { name: "Language" }).click();
  await page.getByRole("menuitem", { name: "Deutsch" }).click();
  await expect(page.getByRole("table")).toContainText("um 09:00");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

  await page.getByRole("button", { name: "Sprache" }).click();
  await page.getByRole("menuitem", { name: "한국어" }).click();
  await page.reload();
  await expect(page.getByRole("table")).toContainText("매일");
  await expectAccessible(page);
  await page.getByRole("link", { name: "새 일정" }).click();
  await page.getByRole("button", { name: "야간 백업" }).click();
  await expect(page.getByRole("region", { name: "미리 보기" })).toContainText("02:30");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);
});
