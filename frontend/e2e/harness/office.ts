import { type Api, create, createSchedule, expect, runNow } from ".";
import type { Belfry } from "./belfry";
import type { ModelServer, Receiver } from "./servers";

interface Parts {
  belfry: Belfry;
  api: Api;
  llm: ModelServer;
  modelId: string;
  receiver: Receiver;
}

const report = (revenue: string, change: string) => `## Sales were ${revenue} €, ${change}

The **West** sold most, as it did a week ago. Desks made up about half of the revenue.

| Region | Revenue | Against last week |
| --- | ---: | ---: |
| West | 9,840 € | +12% |
| North | 6,215 € | +3% |
| South | 3,120 € | −4% |`;

/** Fills an installation with some of everything, and returns the address of each of its screens by name. */
export async function furnish({ belfry, api, llm, modelId, receiver }: Parts) {
  await belfry.cli(["demo"]);
  const demo = await api<Record<"agents" | "flows" | "dashboards" | "databases", [{ id: string }, { id: string }?]>>(
    "{ agents { id } flows { id } dashboards { id } databases { id } }",
  );
  const agent = demo.agents[0].id;
  const flow = demo.flows[0].id;
  const dashboard = demo.dashboards[0].id;

  receiver.handle = ({ path }, response) =>
    path === "/export" ? response.writeHead(503).end("The warehouse is down for repairs.") : response.end("ok");
  const user = await create(api, "User", { name: "Jonas Weber", email: "jonas@example.com" });
  await create(api, "Group", { name: "Finance", userIds: [user] });
  await create(api, "OrgUnit", { name: "Operations" });
  await create(api, "McpServer", { name: "Mailbox", url: `${receiver.url}/mcp`, personal: true });
  const knowledge = await create(api, "KnowledgeBase", {
    name: "Handbook",
    description: "Prices, returns and shipping",
  });
  const channelId = await create(api, "Channel", {
    name: "Sales room",
    config: { slack: { url: `${receiver.url}/slack` } },
  });
  const poolId = await create(api, "Pool", { name: "Back office" });
  await api('mutation ($poolId: ID) { enrollDevice(input: { name: "Desk 1", poolId: $poolId }) { token } }', {
    poolId,
  });
  const script = await create(api, "Script", {
    name: "Post invoices",
    source: 'for file in inbox/*.pdf; do\n  echo "$file"\ndone\n',
  });

  await create(api, "Variable", { name: "SHOP", value: "Berlin" });
  await create(api, "Variable", { name: "STOCK_KEY", value: "s3cret-key", secret: true, hosts: ["stock.example.com"] });
  await create(api, "AlertRoute", { name: "On duty", channelId, tag: "sales" });
  await create(api, "MaintenanceWindow", {
    name: "Warehouse update",
    tag: "stock",
    cron: "0 3 * * 0",
    duration: 3_600_000,
  });

  const add = (name: string, expression: string, target: object, more = {}) =>
    createSchedule(api, { name, target, trigger: { cron: { expression, timeZone: "Europe/Berlin" } }, ...more });
  const http = (path: string) => ({ handler: { name: "http", config: { url: receiver.url + path } } });
  await add("Post invoices", "0 18 * * 1-5", { script: { scriptId: script, poolId } }, { paused: true });
  const ping = await add("Refresh the stock levels", "15 */2 * * *", http("/stock"));
  const broken = await add("Export to the warehouse", "30 2 * * *", http("/export"), {
    policy: { maxRetries: 1, retryDelay: 100, deadLetterAfter: 1 },
  });
  const sql = "SELECT region, round(sum(amount)) AS revenue FROM sales GROUP BY region";
  const source = { sql: { databaseId: demo.databases[0].id, query: sql } };
  const watch = await add("Regions with sales", "*/30 * * * *", { watch: { source, condition: "count < 5" } });
  const byRegion = await add(
    "Regional reports",
    "0 8 1 * *",
    { dashboardId: demo.dashboards[1]?.id },
    {
      audienceRows: [{ region: "North" }, { region: "West" }],
    },
  );
  const check = await add("Check the orders", "0 7,13,19 * * *", { flowId: flow });
  const board = await add("Management dashboard", "0 8 * * 1", { dashboardId: dashboard });
  const briefing = await add("Team briefing", "45 8 * * 1-5", { modelId }, { prompt: "Write today's team briefing." });
  const sales = await add(
    "Daily sales report",
    "0 9 * * *",
    { agentId: agent },
    {
      prompt: "Analyse the sales of {{yesterday}}. What changed most?",
      notifications: [{ channelId }],
      tags: ["sales"],
    },
  );

  const failed = await runNow(api, broken, "FAILED");
  await runNow(api, ping);
  await runNow(api, briefing);
  const alarm = await runNow(api, watch);
  await runNow(api, watch);
  const parts = await runNow(api, byRegion);
  const flowRun = await runNow(api, check);
  const dashboardRun = await runNow(api, board);
  llm.reply(report("18,410", "down 2%"));
  await runNow(api, sales);
  llm.reply({ tool: "query_database", arguments: { database: "Demo sales", sql } }, report("19,175", "up 6%"));
  const run = await runNow(api, sales);
  const { schedule } = await api<{ schedule: { conversation: { id: string } } }>(
    "query ($id: ID!) { schedule(id: $id) { conversation { id } } }",
    { id: sales },
  );
  expect(schedule.conversation).not.toBeNull();

  const pane = `/scheduler?schedule=${sales}`;
  const plain = [
    "agents",
    "flows",
    "dashboards",
    "databases",
    "knowledge",
    "mcp-servers",
    "scripts",
    "devices",
    "queue",
    "scheduler-users",
    "inbox",
    "usage",
  ];
  const settings = [
    "profile",
    "tokens",
    "alerts",
    "providers",
    "channels",
    "users",
    "groups",
    "units",
    "permissions",
    "audit",
    "budgets",
    "maintenance",
    "devices",
  ];
  const screens: Record<string, string> = {
    list: "/scheduler",
    gantt: "/scheduler?view=gantt&zoom=week",
    calendar: "/scheduler?view=calendar",
    pane,
    ...Object.fromEntries(["history", "trends", "memory", "versions"].map((tab) => [tab, `${pane}&tab=${tab}`])),
    runs: "/runs",
    variables: "/variables",
    "new-watch": "/scheduler/new?target=WATCH",
    "new-schedule": "/scheduler/new",
    "edit-schedule": `/scheduler/${sales}/edit`,
    run: `/runs/${run}`,
    watch: `/scheduler?schedule=${watch}`,
    "watch-run": `/runs/${alarm}`,
    "edit-audience": `/scheduler/${byRegion}/edit`,
    "audience-run": `/runs/${parts}`,
    "failed-run": `/runs/${failed}`,
    "flow-run": `/runs/${flowRun}`,
    "dashboard-run": `/runs/${dashboardRun}`,
    conversation: `/c/${schedule.conversation.id}`,
    agent: `/agents/${agent}`,
    flow: `/flows/${flow}`,
    dashboard: `/dashboards/${dashboard}`,
    database: `/databases/${demo.databases[0].id}`,
    "knowledge-base": `/knowledge/${knowledge}`,
    script: `/scripts/${script}`,
    ...Object.fromEntries(plain.map((name) => [name, `/${name}`])),
    ...Object.fromEntries(settings.map((name) => [`settings-${name}`, `/settings/${name}`])),
  };
  return { screens, schedules: { ping, check, briefing, sales } };
}
