import { create, createSchedule, expect, expectAccessible, field, press, region, runNow, test } from "./harness";
import { createShop } from "./harness/sales";

test("a figure opens its source; a run is tried anew, and pinned", async ({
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
  });
  const id = await createSchedule(api, { name: "Sales", prompt: "How were sales?", target: { agentId } });
  llm.reply(
    { tool: "query_database", arguments: { database: "Shop", sql: "SELECT region, amount FROM sales" } },
    "On 2027-01-30 the South sold **30**, of 42{= sum(q1, .amount)} in total. Refunds were 977.",
    "On 2027-01-30 the South sold **30**, of 42{= sum(q1, .amount)} in total. The North sold 30. Refunds were 977.",
  );
  const runId = await runNow(api, id);
  await page.goto(`/runs/${runId}`);
  await expect(page.getByRole("note")).toHaveText(
    "Not found in the data: 977 · The data does not match what is said of: 30",
  );
  const result = region(page, "Result");
  await expect(result.getByRole("paragraph").getByRole("button")).toHaveText(["30", "42", "30†", "977†"]);
  await expect(result).toContainText("Figures traced to the data: 2 of 4");
  await expectAccessible(page);
  await press(result, "30");
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("SELECT region, amount FROM sales");
  await expect(dialog.locator("mark")).toHaveText("30");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await press(result, "42");
  await expect(dialog.locator("pre").first()).toHaveText("sum(q1, .amount) = 42");
  await page.keyboard.press("Escape");
  await press(result, "30†");
  await expect(dialog).toContainText("the data says otherwise");
  await expect(dialog).toContainText("In the data, it belongs to South");
  await page.keyboard.press("Escape");
  await press(page, "Open conversation");
  await expect(page.getByRole("button", { name: "977†" })).toHaveAttribute("title", "not found in the data");

  await page.goto(`/scheduler/${id}/edit`);
  await expect(page.getByLabel("Figures that the data does not give")).toHaveValue("REPAIR");
  await field(page, "Prompt").fill("Give only the total.");
  llm.reply("The total is 42.");
  await press(page, "Try on past runs");
  await press(dialog, "Answer anew");
  await expect(dialog.getByRole("article", { name: "As it was" })).toContainText("2 of 4");
  await expect(dialog.getByRole("article", { name: "As it was" })).toContainText("In doubt: 30; 977");
  await expect(dialog.getByRole("article", { name: "As it would be" })).toContainText("1 of 1");
  expect(JSON.stringify(llm.chats.at(-1))).toContain("Give only the total.");

  await page.goto(`/runs/${runId}`);
  await press(page, "Pin this run");
  await expect(dialog).toContainText("SELECT region, amount FROM sales");
  await press(dialog, "Switch the schedule to it");
  await expect(page).toHaveURL(/\/flows\/flw_/);
  await expect(region(page, "Schedules")).toContainText("Sales");
});

test("a held message is sent from the inbox, or dropped at the top of its run", async ({
  page,
  belfry,
  admin,
  api,
  llm,
  modelId,
  receiver,
}) => {
  const agentId = await create(api, "Agent", {
    name: "Analyst",
    modelId,
    databaseIds: [await createShop(belfry, admin)],
  });
  const id = await createSchedule(api, {
    name: "Sales",
    prompt: "How were sales?",
    target: { agentId },
    figureCheck: "HOLD",
    notifications: [{ url: `${receiver.url}/held` }],
  });
  const held = page.getByRole("group", { name: "Held message" });

  llm.reply("Refunds were 977.", "Refunds were 977.");
  await page.goto(`/runs/${await runNow(api, id)}`);
  await expect(held).toContainText("Not yet sent to");
  await expectAccessible(page);
  await press(held, "Drop");
  await expect(held).toBeHidden();
  await expect(region(page, "Deliveries")).toContainText("Someone dropped it.");

  llm.reply("Refunds were 988.", "Refunds were 988.");
  await runNow(api, id);
  await page.goto("/inbox");
  await expect(held).toBeVisible();
  await expectAccessible(page);
  await press(held, "Send anyway");
  await expect(held).toBeHidden();
  await expect.poll(() => JSON.stringify(receiver.requests)).toContain("† Not found in the data: 988");
  expect(JSON.stringify(receiver.requests)).not.toContain("were 977");
});
