import { create, createSchedule, expect, expectAccessible, field, press, test } from "./harness";
import { createShop } from "./harness/sales";

test("pinning asks what a value stands for, shows what the flow gives, and stores nothing before the switch", async ({
  page,
  belfry,
  admin,
  api,
  llm,
  modelId,
}) => {
  const agentId = await create(api, "Agent", {
    name: "Analyst",
    modelId,
    databaseIds: [await createShop(belfry, admin)],
    charts: true,
  });
  const id = await createSchedule(api, {
    name: "Sales",
    prompt: "How did {{params.region}} do against the best?",
    audienceRows: [{ region: "North" }, { region: "South" }],
    target: { agentId },
  });
  const query = (sql: string) => ({ tool: "query_database", arguments: { database: "Shop", sql } });
  llm.reply(
    query("SELECT region FROM sales ORDER BY amount DESC LIMIT 1"),
    query("SELECT amount FROM sales WHERE region = 'South'"),
    query("SELECT region, amount FROM sales WHERE region LIKE '%North%'"),
    { tool: "create_chart", arguments: { kind: "bar", title: "North against South" } },
    "North sold 12, against 30.",
  );
  // A test run takes the first row of the audience.
  const { testRun } = await api<{ testRun: { id: string } }>(
    "mutation ($id: ID!) { testRun(scheduleId: $id) { id } }",
    { id },
  );
  const flows = async () => (await api<{ flows: { id: string }[] }>("{ flows { id } }")).flows;
  await page.goto(`/runs/${testRun.id}`);

  const dialog = page.getByRole("dialog");
  const question = dialog.getByRole("radiogroup", { name: "'South' in query_2" });
  const switchButton = dialog.getByRole("button", { name: "Switch the schedule to it" });
  await press(page, "Pin this run");
  await expect(question.getByRole("radio")).toHaveCount(3);
  await expect(switchButton).toBeDisabled();

  // In a run for one row, the words of a title may be that row's too.
  const keepTitle = dialog
    .getByRole("radiogroup", { name: /against .* in chart_1/ })
    .getByRole("radio", { name: "Its variables follow each run" });
  await keepTitle.check();

  await question.getByRole("radio", { name: "Something else", exact: true }).check();
  await field(dialog, "In place of 'South'").fill("nonsense");
  // A title cannot follow SQL, so it now has a question of its own.
  await dialog
    .getByRole("radiogroup", { name: "South in chart_1", exact: true })
    .getByRole("radio", { name: "The same in every run" })
    .check();
  await expect(dialog.getByRole("article", { name: "This tick" })).toContainText("no such column: nonsense");
  await expect(switchButton).toBeDisabled();

  const best = question.getByRole("radio", { name: /The value of “region” in row 1 of query_1/ });
  await best.check();
  await expect(switchButton).toBeEnabled();
  await expect(dialog.getByRole("article", { name: "This tick" })).toContainText("North against South");
  await expect(dialog.getByRole("article", { name: "An earlier tick" })).toContainText("LIKE '%North%'");
  const otherRow = dialog.getByRole("article", { name: "Another row of the audience" });
  await expect(otherRow.getByRole("group", { name: "query_3" }).getByRole("cell")).toHaveText(["South", "30"]);
  await expect(otherRow).toContainText("South against South");
  await expectAccessible(page);
  await press(dialog, "Cancel");
  expect(await flows()).toEqual([]);

  await press(page, "Pin this run");
  await best.check();
  await keepTitle.check();
  await switchButton.click();
  await expect(page).toHaveURL(/\/flows\/flw_/);
  expect(await flows()).toHaveLength(1);
});
