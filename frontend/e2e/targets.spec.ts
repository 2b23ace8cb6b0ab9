import {
  chooseFiles,
  createAndRun,
  expect,
  expectAccessible,
  field,
  nameSchedule,
  pick,
  press,
  region,
  test,
} from "./harness";
import { createShop } from "./harness/sales";

test.beforeEach(({ belfry, admin }) => createShop(belfry, admin));

test("an agent reads a database and its documents, asks before it acts, and has notes", async ({
  page,
  llm,
  modelId: _,
}) => {
  await page.goto("/agents");
  await press(page, "New agent");
  await field(page, "Name").fill("Analyst");
  await pick(page, "Databases", "Shop");
  await page.keyboard.press("Escape");
  await page.getByRole("switch", { name: "Create schedules" }).check();
  await press(page, "Create agent");
  await press(page, "Schedule Analyst");

  await nameSchedule(page, "Sales");
  await field(page, "Prompt").fill("Add up the sales.");
  await press(page, "Add documents");
  await chooseFiles(page.getByRole("dialog"), { "style.md": "Always answer in euros." });
  await press(page.getByRole("dialog"), "Add");
  await expect(page.getByRole("button", { name: "Remove style.md" })).toBeVisible();
  await page.getByRole("switch", { name: "Check that the answer is complete" }).uncheck();
  llm.reply(
    { tool: "query_database", arguments: { database: "Shop", sql: "SELECT sum(amount) AS total FROM sales" } },
    { tool: "schedule_create", arguments: { prompt: "Check again.", cron: "0 8 * * 1" } },
    "Sales were 42 euros.",
  );
  await createAndRun(page);

  await expect(page.getByText("The agent wants to call schedule_create")).toBeVisible();
  await expectAccessible(page);
  await press(page, "Approve");
  await expect(region(page, "Result")).toContainText("Sales were 42 euros.");
  await expect(region(page, "Timeline")).toContainText("query_database");
  expect(JSON.stringify(llm.chats[0])).toContain("Always answer in euros.");
  expect(JSON.stringify(llm.chats[1]?.messages.at(-1))).toContain("42");

  await press(page, "Run history");
  await page.getByRole("tab", { name: "Memory" }).click();
  await press(page, "Add a note");
  await field(page, "Note").fill("North closes in May.");
  await press(page, "Save");
  await expect(page.getByRole("article").filter({ hasText: "Written by a person" })).toContainText(
    "North closes in May.",
  );
  await press(page.getByRole("dialog"), "Run now");
  await expect.poll(() => JSON.stringify(llm.chats)).toContain("North closes in May.");
});

test("a flow is refused at its faulty step, and restarts from the step that failed", async ({
  page,
  llm,
  modelId: _,
}) => {
  await page.goto("/flows/new");
  await field(page, "Name").fill("Digest");
  await press(page, "Add a step");
  await page.getByRole("menuitem", { name: "SQL query" }).click();
  await field(page, "Key").fill("totals");
  await pick(page, "Database", "Shop");
  await field(page, "Query").fill("SELECT sum(amount) AS total FROM sales");
  await press(page, "Add a step");
  await page.getByRole("menuitem", { name: /^Model/ }).click();
  await pick(page, "Model", llm.model);
  await field(page, "Prompt").fill("Explain {{steps.nothing}}");
  await press(page, "Save");
  await expect(field(page, "Prompt")).toHaveAccessibleDescription(/nothing/);
  await expectAccessible(page);
  await field(page, "Prompt").fill("Explain {{steps.totals}}");
  await press(page, "Save");

  await press(page, "Schedule it");
  await nameSchedule(page, "Morning digest");
  llm.reply({ status: 400, error: "not today" }, "A total of 42.");
  await createAndRun(page);
  await expect(page.getByRole("main")).toContainText(/This run failed.*not today/);
  await press(page, "Restart");
  await expect(region(page, "Result")).toContainText("A total of 42.");
  expect(JSON.stringify(llm.chats[1])).toContain("42");
});

test("a dashboard is built with previews, and its page opens until it is revoked", async ({ page, request }) => {
  await page.goto("/dashboards/new");
  await field(page, "Name").fill("Overview");
  const dialog = page.getByRole("dialog");
  await press(page, "Add a panel");
  await field(dialog, "Title").fill("Revenue");
  await pick(dialog, "Database", "Shop");
  await field(dialog, "Query").fill("SELECT sum(amount) FROM sales");
  await press(dialog, "Add");
  await expect(region(page, "Revenue")).toContainText("42");
  await press(page, "Add a panel");
  await field(dialog, "Title").fill("By region");
  await dialog.getByLabel("Shows").selectOption("Bar chart");
  await field(dialog, "Query").fill("SELECT region, amount FROM sales");
  await press(dialog, "Add");
  await expect(page.getByRole("img", { name: "Chart: By region" })).toBeVisible();
  await press(page, "Save");

  await press(page, "Schedule it");
  await nameSchedule(page, "Weekly overview");
  await createAndRun(page);
  const link = (await page.getByRole("link", { name: "Open the page" }).getAttribute("href")) ?? "";
  expect(await (await request.get(link)).text()).toMatch(/Revenue.*42.*By region/s);
  await expectAccessible(page);
  await press(page, "Revoke the link");
  await press(dialog, "Revoke the link");
  await expect.poll(async () => (await request.get(link)).ok()).toBe(false);
  await expect(region(page, "Page for readers")).toContainText("The link was revoked");
});
