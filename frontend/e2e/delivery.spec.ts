import { createAndRun, expect, expectAccessible, field, nameSchedule, pick, press, region, test } from "./harness";

test("a result goes to a channel; a refusal reaches the inbox and is resent", async ({
  page,
  llm,
  receiver,
  modelId: _,
}) => {
  await page.goto("/settings/channels");
  await press(page, "Add a channel");
  await pick(page, "Service", /^Slack$/);
  const dialog = page.getByRole("dialog");
  await field(dialog, "Name").fill("Sales room");
  await field(dialog, "Webhook URL").fill(`${receiver.url}/hook`);
  await expectAccessible(page);
  await dialog.locator("[type=submit]").click();
  await page.getByRole("table").getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("A test was sent to")).toBeVisible();
  expect(receiver.requests).toHaveLength(1);

  await press(page, "Add a schedule");
  await nameSchedule(page, "Sales");
  await field(page, "Prompt").fill("How were sales?");
  await press(page, "Add a notification");
  await field(page, "Message").fill("{{nonsense}}");
  await press(page, "Create schedule");
  await expect(field(page, "Message")).toHaveAccessibleDescription(/nonsense/);
  await field(page, "Message").fill("Today: {{result}}");
  llm.reply("Up by 4%.");
  receiver.handle = (_, response) => response.writeHead(404).end("channel_not_found");
  await createAndRun(page);
  await expect(region(page, "Deliveries")).toContainText("channel_not_found");

  await page.getByRole("navigation").getByRole("link", { name: "Inbox" }).click();
  await expect(page.getByText("A message of Sales was not delivered")).toBeVisible();
  await expectAccessible(page);
  await press(page, "Mark all as read");
  await page.goBack();

  receiver.handle = (_, response) => response.end("ok");
  await press(region(page, "Deliveries"), "Resend");
  await expect(region(page, "Deliveries")).toContainText("Sent");
  expect(receiver.requests.at(-1)?.body).toContain("Today: Up by 4%.");
  expect(llm.chats).toHaveLength(1);
});
