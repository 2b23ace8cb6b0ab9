import type { Page } from "@playwright/test";
import {
  type Api,
  create,
  createSchedule,
  expect,
  expectAccessible,
  field,
  pick,
  press,
  region,
  runNow,
  signIn,
  test,
} from "./harness";
import { createShop } from "./harness/sales";

const byRegion = "SELECT region, amount FROM sales";

async function createDashboardSchedule(api: Api, databaseId: string) {
  const months = Array.from({ length: 12 }, (_, month) => `234560.89 AS month_${month + 1}`);
  const dashboardId = await create(api, "Dashboard", {
    name: "Overview",
    panels: [
      { title: "Revenue", kind: "NUMBER", unit: "€", databaseId, query: "SELECT sum(amount), 40 FROM sales" },
      { title: "Regions", kind: "NUMBER", databaseId, query: "SELECT count(*) FROM sales" },
      { title: "By region", kind: "BAR", databaseId, query: byRegion },
      { title: "Remark", kind: "TEXT", text: "Amounts are **net**." },
      { title: "By month", kind: "TABLE", databaseId, query: `SELECT region, ${months.join(", ")} FROM sales` },
    ],
  });
  return createSchedule(api, { name: "Weekly", target: { dashboardId } });
}

function markOf(page: Page, label: string) {
  return page.getByRole("img", { name: "Chart: By region" }).locator(`[data-hint*="${label}"]`);
}

test.describe("on a phone, in the dark", () => {
  test.use({ viewport: { width: 375, height: 740 }, colorScheme: "dark", hasTouch: true });

  test("a dashboard's run shows its panels once, in order", async ({ page, belfry, admin, api }) => {
    const id = await createDashboardSchedule(api, await createShop(belfry, admin));
    await page.goto(`/runs/${await runNow(api, id)}`);
    const result = region(page, "Result");
    await expect(result.getByRole("term")).toHaveText(["Revenue", "Regions"]);
    await expect(result.getByRole("definition").first()).toHaveText(/^42\s€▲ \+5(\.0)?% from 40$/);
    await expect(result.getByRole("heading", { level: 3 })).toHaveText([
      /^Overview/,
      "By region",
      "Remark",
      "By month",
    ]);
    await expect(result.getByRole("img")).toHaveCount(1);
    await expect(result.getByRole("cell", { name: "234,560.89" }).first()).toHaveCSS("text-align", "right");
    await expect(result.locator(".chart-s1").first()).toHaveCSS("color", "rgb(112, 136, 238)");
    await markOf(page, "South").tap();
    await expect(page.getByRole("tooltip")).toHaveText(/South.*30/s);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    await expectAccessible(page);
    await result.getByRole("term").first().tap();
    await expect(page.getByRole("tooltip")).toBeHidden();
  });
});

test("an agent's chart stands where its text puts it", async ({ page, belfry, admin, api, llm, modelId }) => {
  const databaseIds = [await createShop(belfry, admin)];
  const agentId = await create(api, "Agent", { name: "Analyst", modelId, databaseIds, charts: true });
  const id = await createSchedule(api, { name: "Sales", prompt: "How were sales?", target: { agentId } });
  llm.reply(
    { tool: "query_database", arguments: { database: "Shop", sql: byRegion } },
    { tool: "create_chart", arguments: { kind: "bar", title: "By region", query: 1 } },
    "# The South sold 30\n\nIt leads.\n\n![By region](chart)\n\n![Never drawn](chart)\n\nThe North sold 12.",
  );
  await page.goto(`/runs/${await runNow(api, id)}`);
  const result = region(page, "Result");
  await markOf(page, "North").hover();
  await expect(page.getByRole("tooltip")).toHaveText(/North.*12/s);
  await press(result.getByRole("heading"), "30");
  await expect(page.getByRole("dialog").locator("mark")).toHaveText("30");
  await page.keyboard.press("Escape");
  await expect(result.getByRole("paragraph").getByRole("button")).toHaveText(["12"]);

  async function expectChartInPlace() {
    const main = page.getByRole("main");
    await expect(main.getByRole("img", { name: /^Chart/ })).toHaveCount(1);
    await expect(main).toContainText(/It leads\.By region.*The North sold 12/s);
    await expect(main).not.toContainText("Never drawn");
    await expectAccessible(page);
  }
  await expectChartInPlace();
  await press(page, "Open conversation");
  await expect(page).toHaveURL(/\/c\//);
  await expectChartInPlace();
});

test("a reader flags a figure, signs in, and asks about it", async ({
  page,
  belfry,
  admin,
  api,
  llm,
  modelId: _,
  openAs,
}) => {
  const id = await createDashboardSchedule(api, await createShop(belfry, admin));
  const runId = await runNow(api, id);
  await page.goto(`/runs/${runId}`);
  const reader = await openAs();
  await reader.goto(await field(region(page, "Page for readers"), "Link").inputValue());
  await reader.getByText("Does a figure look wrong?").click();
  await reader.getByLabel("What is wrong?").fill("<b>Too low</b>, I think");
  await press(reader, "Tell the report's owner");
  await expect(reader.getByText("Thank you.")).toBeVisible();
  await page.goto("/inbox");
  await expect(page.getByText("“<b>Too low</b>, I think”")).toBeVisible();
  await press(page, "A reader has flagged a figure in Weekly");
  await expect(page).toHaveURL(`/runs/${runId}`);

  await reader.getByRole("link", { name: "Ask a question" }).click();
  await signIn(reader, admin);
  const questions = region(reader, "Questions");
  const question = field(questions, "Your question");
  await expect(question).toBeFocused();
  await expect(question).toBeInViewport();
  await expect(questions.getByRole("combobox")).toBeHidden();
  llm.reply({ status: 400, error: "The model is out of order" });
  await question.fill("Who sold most?");
  await press(questions, "Ask");
  await expect(questions.getByRole("alert")).toContainText("out of order");

  const { providers } = await api<{ providers: [{ id: string }] }>("{ providers { id } }");
  await create(api, "Model", { providerId: providers[0].id, name: "wiser-model" });
  await reader.reload();
  await expect(question).toHaveValue("Who sold most?");
  await pick(questions, "Model", /wiser-model/);
  llm.reply("The South sold 30, and refunds were 977.");
  await question.press("Enter");
  await expect(questions.getByRole("paragraph").getByRole("button")).toHaveText(["30", "977†"]);
  await expect(question).toHaveValue("");
  expect(llm.chats.at(-1)?.model).toBe("wiser-model");
  await expectAccessible(reader);
});

test("a test run shows its mail as it would be sent, and has no link", async ({ page, belfry, admin, api }) => {
  const id = await createDashboardSchedule(api, await createShop(belfry, admin));
  // A test run sends nothing, so no mail server listens.
  const email = { host: "127.0.0.1", port: 2525, from: "belfry@example.com" };
  const channelId = await create(api, "Channel", { name: "Mail", config: { email } });
  await api("mutation ($id: ID!, $input: UpdateScheduleInput!) { updateSchedule(id: $id, input: $input) { id } }", {
    id,
    input: { notifications: [{ channelId, recipients: ["nora@example.com"] }] },
  });
  const { testRun } = await api<{ testRun: { id: string } }>(
    "mutation ($id: ID!) { testRun(scheduleId: $id) { id } }",
    {
      id,
    },
  );
  await page.goto(`/runs/${testRun.id}`);
  await expect(region(page, "Page for readers")).toContainText("A test run is sent to nobody");
  const frame = page.getByTitle(/^Mail: /);
  await expect(frame).not.toHaveAttribute("sandbox", /allow-scripts/);
  await expect(frame.contentFrame().getByText("Amounts are net.")).toBeVisible();
  await expect(frame.contentFrame().getByRole("img")).not.toHaveJSProperty("naturalWidth", 0);
  await expectAccessible(page);
});
