// Makes the pictures of the README and the manual: `make pictures`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { type Account, type Api, binary, create, createSchedule, expect, runNow, test, visit } from "./harness";
import type { Belfry } from "./harness/belfry";
import { furnish } from "./harness/office";

const hour = 3_600_000;
const viewport = { width: 1280, height: 800 };

test.use({ viewport });

type Area = { x: number; y: number; width: number; height: number };

// The parts of the window that a picture can show.
const wholeWindow = { x: 0, y: 0, ...viewport };
const content = (height: number) => ({ x: 232, y: 52, width: 1048, height });
const pane = (height: number) => ({ x: 500, y: 0, width: 780, height });

async function takePicture(page: Page, name: string, clip: Area) {
  // Charts and graphs measure their room first.
  await page.waitForTimeout(600);
  await page.screenshot({ path: `../docs/images/${name}.png`, clip });
}

async function show(page: Page, address: string) {
  await page.goto("/scheduler");
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  await visit(page, address);
}

/** Returns a file that a guide has its reader save, so that a picture shows the guide's own example. */
async function guideFile(guide: string, name: string) {
  const text = await readFile(`../docs/guides/${guide}.md`, "utf8");
  const file = text.split(/```\w*\n/).find((block) => block.startsWith(`# ${name}\n`));
  if (!file) throw new Error(`The guide ${guide} has no file ${name}.`);
  return file;
}

async function apply(api: Api, yaml: string) {
  await api("mutation ($yaml: String!) { applyManifest(input: { yaml: $yaml }) { __typename } }", { yaml });
}

async function scheduleId(api: Api, name: string) {
  const { schedules } = await api<{ schedules: { nodes: { id: string; name: string }[] } }>(
    "{ schedules(filter: { infrastructure: true }) { nodes { id name } } }",
  );
  const schedule = schedules.nodes.find((node) => node.name === name);
  if (!schedule) throw new Error(`There is no schedule ${name}.`);
  return schedule.id;
}

function connectCommandLine(belfry: Belfry, admin: Account) {
  belfry.env.BELFRY_URL = belfry.url;
  belfry.env.BELFRY_TOKEN = admin.token;
}

/** Enrolls a device in the only pool, and keeps its runner going while `work` lasts. */
async function withDevice(belfry: Belfry, api: Api, work: () => Promise<void>) {
  const { pools } = await api<{ pools: [{ id: string }] }>("{ pools { id } }");
  const { enrollDevice } = await api<{ enrollDevice: { token: string } }>(
    'mutation ($poolId: ID) { enrollDevice(input: { name: "Desk 1", poolId: $poolId }) { token } }',
    { poolId: pools[0].id },
  );
  const runner = spawn(binary, ["runner", "--server", belfry.url, "--grace", "0s"], {
    env: { ...belfry.env, BELFRY_RUNNER_TOKEN: enrollDevice.token },
    stdio: "ignore",
  });
  const ended = once(runner, "exit");
  try {
    await expect.poll(() => api("{ devices { online } }")).toEqual({ devices: [{ online: true }] });
    await work();
  } finally {
    runner.kill();
    await ended;
  }
}

test("the README", async ({ page, belfry, api, llm, modelId, receiver }) => {
  const { schedules } = await furnish({ belfry, api, llm, modelId, receiver });
  const pastTicks = [
    { id: schedules.ping, count: 48 },
    { id: schedules.check, count: 12 },
    { id: schedules.sales, count: 4 },
  ];
  const to = new Date();
  const from = new Date(to.getTime() - 96 * hour);
  for (const { id, count } of pastTicks) {
    await api(
      "mutation ($id: ID!, $from: Time!, $to: Time!, $count: Int!) { backfill(scheduleId: $id, from: $from, to: $to, confirmCount: $count) }",
      { id, count, from, to },
    );
  }
  await expect.poll(() => receiver.requests.length).toBeGreaterThan(55);

  // The scripted model reports the rows that its query gave, so that its figures can be traced.
  const sql =
    "SELECT region, round(sum(amount)) AS revenue FROM sales WHERE day = {{yesterday}} GROUP BY region ORDER BY 2 DESC";
  llm.reply({ tool: "query_database", arguments: { database: "Demo sales", sql } }, ({ messages }) => {
    const rows = [...String(messages.at(-1)?.content).matchAll(/(North|South|East|West)\D+(\d+)/g)];
    const lines = rows.map(([, region, revenue]) => `| ${region} | ${Number(revenue).toLocaleString("en")} € |`);
    return [`## The ${rows[0]?.[1]} sold most yesterday`, "", "| Region | Revenue |", "| --- | ---: |", ...lines].join(
      "\n",
    );
  });
  const run = await runNow(api, schedules.sales);

  await show(page, "/scheduler");
  await takePicture(page, "scheduler", wholeWindow);
  await show(page, "/scheduler?view=gantt&zoom=week");
  await takePicture(page, "timeline", content(748));
  await page.setViewportSize({ ...viewport, height: 900 });
  await show(page, `/runs/${run}`);
  await takePicture(page, "run", content(796));
});

test("a database report", async ({ page, belfry, api }) => {
  await belfry.cli(["demo"]);
  await apply(api, await guideFile("database-report", "dashboard.yaml"));
  // No mail server stands in here, so the notification is left out.
  const schedule = await guideFile("database-report", "schedule.yaml");
  await apply(api, schedule.slice(0, schedule.indexOf("    notifications:")));
  const run = await runNow(api, await scheduleId(api, "Weekly sales by region"));
  const { runs } = await api<{ runs: { nodes: { partName: string; readerUrl: string }[] } }>(
    "query ($run: ID) { runs(filter: { parentId: $run }) { nodes { partName readerUrl } } }",
    { run },
  );
  const north = runs.nodes.find(({ partName }) => partName === "North");
  if (!north) throw new Error("There is no report for the North.");
  await page.goto(north.readerUrl);
  await expect(page.getByText("Revenue in the North").first()).toBeVisible();
  await takePicture(page, "report", wholeWindow);
});

/** A dashboard of the sample data, with key numbers, charts and a table. */
async function createWeeklySales(api: Api) {
  const { databases } = await api<{ databases: [{ id: string }] }>("{ databases { id } }");
  const databaseId = databases[0].id;
  const thisWeek = "day >= {{from}} AND day < {{to}}";
  const weekBefore = "day >= date({{from}}, '-7 days') AND day < {{from}}";
  const compared = (value: string) =>
    `SELECT (SELECT ${value} FROM sales WHERE ${thisWeek}), (SELECT ${value} FROM sales WHERE ${weekBefore})`;
  const revenueBy = (column: string, order: string) =>
    `SELECT ${column}, round(sum(amount)) AS revenue FROM sales WHERE ${thisWeek} GROUP BY 1 ORDER BY ${order}`;
  const panels = [
    { title: "Revenue", kind: "NUMBER", unit: "€", query: compared("round(sum(amount))") },
    { title: "Desks sold", kind: "NUMBER", query: compared("sum(units) FILTER (WHERE product = 'Desk')") },
    { title: "Units sold", kind: "NUMBER", query: compared("sum(units)") },
    { title: "Average order", kind: "NUMBER", unit: "€", query: compared("round(avg(amount))") },
    { title: "Revenue by day", kind: "LINE", query: revenueBy("day", "1") },
    { title: "Revenue by region", kind: "BAR", query: revenueBy("region", "2 DESC") },
    {
      title: "Products",
      kind: "TABLE",
      query: `SELECT product, sum(units) AS units, sum(amount) AS revenue FROM sales WHERE ${thisWeek} GROUP BY 1 ORDER BY 3 DESC`,
    },
  ];
  const dashboardId = await create(api, "Dashboard", {
    name: "Last week's sales",
    timeRange: "LAST_7_DAYS",
    panels: panels.map((panel) => ({ ...panel, databaseId })),
  });
  return createSchedule(api, { name: "Monday report", target: { dashboardId } });
}

test("a mail and its page", async ({ page, belfry, api }) => {
  await belfry.cli(["demo"]);
  const scheduleId = await createWeeklySales(api);
  const runId = await runNow(api, scheduleId);
  const { run, previewNotification } = await api<{
    run: { readerUrl: string };
    previewNotification: { parts: [{ mail: string }] };
  }>(
    `query ($runId: ID!, $scheduleId: ID) {
      run(id: $runId) { readerUrl }
      previewNotification(input: { kind: EMAIL, scheduleId: $scheduleId, scheduleName: "Monday report" }) { parts { mail } }
    }`,
    { runId, scheduleId },
  );

  const readerWindow = { width: 1180, height: 1040 };
  await page.setViewportSize(readerWindow);
  await page.goto(run.readerUrl);
  await takePicture(page, "reader", { x: 0, y: 0, ...readerWindow });

  // The mail gets an address of Belfry's, so that its charts load.
  const mailWindow = { width: 690, height: 692 };
  await page.setViewportSize(mailWindow);
  await page.route("/mail", (route) =>
    route.fulfill({ contentType: "text/html", body: previewNotification.parts[0].mail }),
  );
  await page.goto("/mail");
  await takePicture(page, "mail", { x: 0, y: 0, ...mailWindow });
});

test("a crontab", async ({ page, belfry, admin, api }) => {
  connectCommandLine(belfry, admin);
  await apply(api, "pools: [{name: Servers}]");
  await withDevice(belfry, api, async () => {
    const crontab = await guideFile("crontab", "jobs.cron");
    await belfry.cli(["import", "crontab", "--tz", "Europe/Berlin", "--pool", "Servers"], crontab);
    for (const name of ["df -h /", "wc -l /etc/passwd"]) {
      await belfry.cli(["schedule", "run", name, "--wait"]);
      await belfry.cli(["schedule", "resume", name]);
    }
    await show(page, "/scheduler?tag=crontab");
    await takePicture(page, "crontab", content(512));
  });
});

test("scripts on devices", async ({ page, belfry, api }) => {
  await apply(api, await guideFile("devices", "pool.yaml"));
  await withDevice(belfry, api, async () => {
    await show(page, "/devices");
    await takePicture(page, "devices", content(420));
    await apply(api, await guideFile("devices", "stock.yaml"));
    const run = await runNow(api, await scheduleId(api, "Evening stock count"));
    await show(page, `/runs/${run}`);
    await takePicture(page, "script-run", content(680));
  });
});

test("on-call", async ({ page, api, receiver }) => {
  receiver.handle = (_, response) => response.writeHead(503).end("Service unavailable");
  const watch = await guideFile("on-call", "shop.yaml");
  await apply(api, watch.replace(/https:\/\/[^/]+/, receiver.url));
  await apply(api, await guideFile("on-call", "backup.yaml"));
  const id = await scheduleId(api, "Shop is down");
  await runNow(api, id);
  await runNow(api, id);
  await show(page, `/scheduler?schedule=${id}`);
  await takePicture(page, "on-call", pane(615));
});

test("production", async ({ page, api }) => {
  const id = await scheduleId(api, "Backup");
  await runNow(api, id);
  await show(page, `/scheduler?infrastructure=true&schedule=${id}`);
  await takePicture(page, "backup", pane(500));
});

test("single sign-on", async ({ belfry, receiver, openAs }) => {
  await belfry.admin();
  await belfry.stop();
  // Nobody presses the button, so any server of ours can stand for the provider.
  belfry.env.BELFRY_OIDC_ISSUER = receiver.url;
  belfry.env.BELFRY_OIDC_CLIENT_ID = "belfry";
  belfry.env.BELFRY_OIDC_CLIENT_SECRET = "unused";
  belfry.env.BELFRY_OIDC_NAME = "Acme";
  await belfry.start();
  const page = await openAs();
  await page.goto(belfry.url);
  await expect(page.getByText("Continue with Acme")).toBeVisible();
  await takePicture(page, "sign-in", { x: 400, y: 0, width: 480, height: 540 });
});
