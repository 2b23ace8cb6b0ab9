import { expect, expectAccessible, field, nameSchedule, pick, press, test } from "./harness";

test.use({ signedIn: false });

test("a new user gets from the printed link to an answer, which is still there after a restart", async ({
  page,
  belfry,
  llm,
}) => {
  await expect.poll(() => belfry.output).toContain("/setup#");
  await page.goto(belfry.output.match(/http\S+\/setup#\w+/)?.[0] ?? "");
  await field(page, "Name").fill("Mina");
  await field(page, "Email").fill("mina@example.com");
  await field(page, "Password").fill("correct horse battery");
  await expectAccessible(page);
  await press(page, "Create admin");

  await press(page, "Add a model provider");
  await press(page, "Add a provider");
  const dialog = page.getByRole("dialog");
  await field(dialog, "Name").fill("Local");
  await field(dialog, "Address").fill(llm.baseUrl);
  await press(dialog, "Test connection");
  await expect(dialog).toContainText("It lists 1 model.");
  await press(dialog, "Save");
  await pick(dialog, "Model", llm.model);
  await dialog.locator("[type=submit]").click();
  await expect(dialog).toBeHidden();

  await press(page, "Add a schedule");
  await nameSchedule(page, "Team briefing");
  await field(page, "Prompt").fill("Write today's team briefing.");
  await press(page, "Create schedule");

  const pane = page.getByRole("dialog", { name: "Team briefing" });
  let answer = (_: string) => {};
  const answered = new Promise<string>((resolve) => {
    answer = resolve;
  });
  llm.reply(() => answered);
  await press(pane, "Run now");
  await pane.getByRole("tab", { name: "History" }).click();
  await expect(pane.getByRole("listitem")).toContainText(["Running"]);
  answer("Stand-up is at **ten**.");
  await expect(pane.getByRole("listitem")).toContainText(["Completed"]);
  await press(pane, "Conversation");
  await expect(page.locator("strong")).toHaveText("ten");

  await belfry.stop();
  await expect(page.getByText("You are offline")).toBeVisible();
  await belfry.start();
  await expect(page.getByText("You are offline")).toBeHidden();
  llm.reply("In room 4.");
  await field(page, "Ask a follow-up question").fill("Where?");
  await press(page, "Send");
  await expect(page.getByRole("main")).toContainText(/Stand-up is at ten.*Where\?.*In room 4\./);
});
