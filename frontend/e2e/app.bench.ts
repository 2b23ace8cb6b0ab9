import { cpus, loadavg } from "node:os";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { type Api, expect, test } from "./harness";

const schedules = Number(process.env.BENCH_SCHEDULES ?? 100_000);
const rows = 25;
const runsPerRow = 400;
const hour = 3_600_000;

function report(what: string, figure: string) {
  console.log(`${what.padEnd(58)} ${figure}  (load ${loadavg()[0]?.toFixed(1)})`);
}

async function create(api: Api, from: number, to: number, url: string, cron: (index: number) => string) {
  const ids: string[] = [];
  for (let next = from; next < to; next += 1000) {
    const inputs = Array.from({ length: Math.min(1000, to - next) }, (_, offset) => ({
      name: `Report ${next + offset}`,
      trigger: { cron: { expression: cron(next + offset), timeZone: "UTC" } },
      target: { handler: { name: "http", config: { url } } },
    }));
    const made = await api<{ createSchedules: { id: string }[] }>(
      "mutation ($inputs: [CreateScheduleInput!]!) { createSchedules(inputs: $inputs) { id } }",
      { inputs },
    );
    ids.push(...made.createSchedules.map(({ id }) => id));
  }
  return ids;
}

/** From the start of a navigation to the frame that holds the counters and either the rows or the empty state. */
async function timeToList(open: () => Promise<Page>) {
  const times: number[] = [];
  const busy: number[] = [];
  const requests: number[] = [];
  for (let round = 0; round < 7; round++) {
    const page = await open();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    await page.addInitScript(() => {
      const look = () => {
        const text = document.querySelector("main")?.textContent ?? "";
        if (/Active\s*\d/.test(text) && /Report \d|No schedules yet/.test(text)) performance.mark("usable");
        else requestAnimationFrame(look);
      };
      look();
    });
    await page.goto("/scheduler");
    const mark = await page.waitForFunction(() => performance.getEntriesByName("usable")[0]?.startTime, null, {
      polling: 200,
    });
    times.push(Math.round(Number(await mark.jsonValue())));
    const { metrics } = await devtools.send("Performance.getMetrics");
    busy.push(Math.round((metrics.find(({ name }) => name === "ThreadTime")?.value ?? Number.NaN) * 1000));
    const durations = await page.evaluate(() =>
      performance.getEntriesByName(`${location.origin}/graphql`).map(({ duration }) => duration),
    );
    requests.push(Math.round(Math.max(...durations)));
    await page.context().close();
  }
  for (const figures of [times, busy, requests]) figures.sort((a, b) => a - b);
  return `median ${times[3]} ms, ${times[0]} to ${times[6]}; main thread's CPU ${busy[3]} ms; slowest query ${requests[3]} ms`;
}

/** The longest task on the page's main thread while `during` runs. The browser reports none under 50 ms. */
async function longestStall(page: Page, during: () => Promise<unknown>) {
  const tasks = await page.evaluateHandle(() => {
    const durations: number[] = [];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: "longtask",
    });
    return durations;
  });
  await during();
  const durations = await tasks.jsonValue();
  return durations.length === 0
    ? "under 50 ms"
    : `${Math.round(Math.max(...durations))} ms, ${durations.length} over 50 ms`;
}

test("the app's size and speed", async ({ page, api, admin, receiver, openAs }) => {
  test.setTimeout(2 * hour);
  console.log(`${cpus().length} × ${cpus()[0]?.model}`);
  const open = () => openAs(admin);
  report("List usable, empty installation", await timeToList(open));

  // Monthly, on a day that is not near, so that nothing runs while the list is timed.
  const farDay = ((new Date().getUTCDate() + 13) % 28) + 1;
  await create(api, 0, schedules - rows, receiver.url, (index) => `${index % 60} ${index % 24} ${farDay} * *`);
  const farHour = (new Date().getUTCHours() + 12) % 24;
  const shown = await create(api, schedules - rows, schedules, receiver.url, () => `0 ${farHour} * * *`);
  report(`List usable, ${schedules} schedules`, await timeToList(open));

  const scripts: Promise<Buffer>[] = [];
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()));
  await page.goto("/scheduler", { waitUntil: "networkidle" });
  await expect(page.getByRole("row")).toHaveCount(rows + 1);
  const bytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
  report(
    "Script of the first route, gzipped (budget 250 KiB)",
    `${(bytes / 1024).toFixed(1)} KiB in ${scripts.length} files`,
  );

  report("Longest stall, 10 s at rest", await longestStall(page, () => page.waitForTimeout(10_000)));
  const started = Date.now();
  const stall = await longestStall(page, async () => {
    const range = { from: new Date(started - runsPerRow * 24 * hour), to: new Date(started), count: runsPerRow };
    for (const id of shown) {
      await api(
        "mutation ($id: ID!, $from: Time!, $to: Time!, $count: Int!) { backfill(scheduleId: $id, from: $from, to: $to, confirmCount: $count) }",
        { id, ...range },
      );
    }
    await expect.poll(() => receiver.requests.length, { timeout: hour }).toBe(rows * runsPerRow);
  });
  report(`Longest stall, ${rows * runsPerRow} runs in ${Math.round((Date.now() - started) / 1000)} s`, stall);
  await expect(page.getByText(`${runsPerRow} runs, 0 failures`)).toHaveCount(rows);
});
