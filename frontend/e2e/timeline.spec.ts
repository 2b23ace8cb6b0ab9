import { createSchedule, expect, expectAccessible, press, runNow, test } from "./harness";

test("Gantt and Calendar are live, open what a mark stands for, and know a day's length", async ({
  page,
  api,
  receiver,
}) => {
  const target = { handler: { name: "http", config: { url: receiver.url } } };
  const id = await createSchedule(api, { name: "Nightly", target, trigger: { cron: { expression: "0 9 1 1 *" } } });
  await createSchedule(api, {
    name: "Hourly",
    target,
    trigger: { cron: { expression: "30 * * * *", timeZone: "UTC" } },
    startAt: "2040-01-01T00:00:00Z",
  });
  await page.goto("/scheduler");
  await page.getByText("Gantt").click();
  await expect(page).toHaveURL(/view=gantt/);
  const track = (name: string) => page.getByRole("group", { name, exact: true }).getByRole("button");
  await expect(page.getByRole("list", { name: "Legend" })).toBeVisible();
  const run = await runNow(api, id);
  await track("Nightly")
    .and(page.getByRole("button", { name: "Completed" }))
    .click();
  await expect(page).toHaveURL(`/runs/${run}`);

  // In Berlin the clocks go forward on 25 March 2040, and back on 28 October.
  await page.goto("/scheduler?view=gantt&zoom=day&date=2040-03-25");
  await expect(track("Hourly")).toHaveCount(23);
  await press(page, "Later");
  await expect(track("Hourly")).toHaveCount(24);
  await page.goto("/scheduler?view=gantt&zoom=day&date=2040-10-28");
  await expect(track("Hourly")).toHaveCount(25);

  await page.getByText("Calendar").click();
  const calendar = page.getByRole("table", { name: "Calendar" });
  await expect(calendar).toContainText("Again, after the clock goes back");
  await expectAccessible(page);
  await page.getByText("Month", { exact: true }).click();
  await calendar.getByRole("button", { name: "Hourly" }).filter({ hasText: "25×" }).click();
  await expect(page.getByRole("dialog", { name: "Hourly" })).toBeVisible();
});

test("a backfilled run stands at its tick, and is no longer than it took", async ({ api, receiver }) => {
  const id = await createSchedule(api, {
    name: "Old",
    target: { handler: { name: "http", config: { url: receiver.url } } },
  });
  await api(
    'mutation ($id: ID!) { backfill(scheduleId: $id, from: "2020-03-01T00:00:00Z", to: "2020-03-02T00:00:00Z", confirmCount: 1) }',
    { id },
  );
  const marks = () =>
    api(
      '{ timelineGantt(window: { zoom: DAY, date: "2020-03-01" }, filter: { sources: [USER] }) { rows { marks { status start end } } } }',
    );
  const mark = {
    status: "COMPLETED",
    start: "2020-03-01T09:00:00.000Z",
    end: expect.stringMatching(/^2020-03-01T09:0/),
  };
  await expect.poll(marks).toEqual({ timelineGantt: { rows: [{ marks: [mark] }] } });
});
