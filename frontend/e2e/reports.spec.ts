import { readFileSync } from "node:fs";
import { create, createSchedule, expect, expectAccessible, field, pick, press, region, test } from "./harness";
import { createShop } from "./harness/sales";

const query = "SELECT region, amount FROM sales WHERE region = {{params.region}}";

test("each region gets its own report, with a workbook and a PDF", async ({ page, belfry, admin, api, receiver }) => {
  const databaseId = await createShop(belfry, admin);
  await create(api, "Dashboard", {
    name: "Regional",
    panels: [{ title: "In the {{params.region}}", kind: "TABLE", databaseId, query }],
  });
  await create(api, "Channel", { name: "Hook", config: { webhook: { url: receiver.url } } });
  await page.goto("/scheduler/new");
  await page.getByRole("button", { name: "A report for each region" }).click();
  await pick(page, "Dashboard", "Regional");
  const list = field(page, "List of recipients");
  await list.fill("region; email\nSouth; s@example.com; odd");
  await press(page, "Create schedule");
  await expect(list).toHaveAccessibleDescription(/Row 1 does not fit/);
  await list.fill("region; boss\n\nSouth; Kim\nNorth; Lee\n");
  const preview = region(page, "Preview of the audience");
  await expect(preview).toContainText("2 reports at each run");
  await expect(preview).toContainText("In the South");
  await expect(preview.getByRole("cell", { name: "30" })).toBeVisible();
  await press(page, "Add a notification");
  await page.getByLabel("Excel workbook").check();
  await page.getByLabel("PDF").check();
  await expectAccessible(page);
  await press(page, "Create schedule");
  await press(page.getByRole("dialog"), "Run now");
  await press(page.getByRole("dialog").filter({ hasText: "Make reports for" }), "Run now");
  await page.getByRole("dialog").locator('a[href^="/runs/"]').first().click();

  await region(page, "Reports of this run").getByRole("link", { name: "North" }).click();
  await expect(region(page, "Result").getByRole("cell")).toHaveText(["North", "12"]);
  const files = [
    { name: /\.xlsx$/, start: "PK" },
    { name: /\.pdf$/, start: "%PDF" },
  ];
  for (const { name, start } of files) {
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name }).click();
    const path = await (await download).path();
    expect(readFileSync(path, "latin1").startsWith(start)).toBe(true);
  }
  await expect.poll(() => receiver.requests.map(({ body }) => JSON.parse(body).data.files.length)).toEqual([2, 2]);
});

test("the editor and Run now ask for a parameter", async ({ page, api, llm, modelId }) => {
  const id = await createSchedule(api, { name: "Greeting", prompt: "Hello", target: { modelId } });
  await page.goto(`/scheduler/${id}/edit`);
  await field(page, "Prompt").fill("Greet {{params.town}}");
  await expect(field(page, "town")).toBeVisible();
  await press(page, "Save");
  await expect(page.getByText(/needs a value for town/i).first()).toBeVisible();
  await field(page, "town").fill("Köln");
  await press(page, "Save");
  llm.reply("Hello.");
  await press(page.getByRole("dialog"), "Run now");
  await expect(field(page, "town")).toHaveValue("Köln");
  await field(page, "town").fill("부산");
  await press(page.getByRole("dialog").filter({ has: field(page, "town") }), "Run now");
  await expect.poll(() => JSON.stringify(llm.chats)).toContain("Greet 부산");
});

test("the starting point mails each row, and Run now can choose one", async ({
  page,
  belfry,
  admin,
  api,
  receiver,
}) => {
  const databaseId = await createShop(belfry, admin);
  await create(api, "Dashboard", { name: "Regional", panels: [{ title: "Rows", kind: "TABLE", databaseId, query }] });
  // No mail is sent here, so the port only has to be one of the test's own.
  const port = Number(new URL(receiver.url).port);
  const email = { host: "127.0.0.1", port, from: "belfry@example.com", security: "NONE" };
  await create(api, "Channel", { name: "Mail", config: { email } });
  await page.goto("/scheduler/new");
  await page.getByRole("button", { name: "A report for each region" }).click();
  await pick(page, "Dashboard", "Regional");
  await field(page, "List of recipients").fill("region, email\nSouth, n/a\nNorth, north@example.com");
  await press(page, "Create schedule");
  await expect(field(page, "List of recipients")).toHaveAccessibleDescription(/row 1, column email/i);
  await field(page, "List of recipients").fill("region, email\nSouth, south@example.com\nNorth, north@example.com");
  await page.getByRole("button", { name: "Remove Mail" }).click();
  await press(page, "Create schedule");

  await press(page.getByRole("dialog"), "Run now");
  const question = page.getByRole("dialog").filter({ hasText: "Make reports for" });
  await expect(question).toContainText("This makes 2 reports.");
  await pick(page, "Make reports for", "region: North");
  await expect(question).toContainText("This makes 1 report.");
  await press(question, "Run now");
  await page.getByRole("dialog").locator('a[href^="/runs/"]').first().click();
  await expect(region(page, "Reports of this run").getByRole("link")).toHaveText([/North/]);
});
