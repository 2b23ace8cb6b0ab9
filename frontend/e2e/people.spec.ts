import { createSchedule, expect, expectAccessible, field, pick, press, signIn, test } from "./harness";

test("an invited user sees what is shared, and gets a copy; an edit is undone", async ({
  page,
  api,
  modelId,
  openAs,
}) => {
  const id = await createSchedule(api, { name: "Briefing", prompt: "Be brief", target: { modelId } });
  await page.goto("/settings/users");
  await press(page, "Invite a user");
  await field(page, "Name").fill("Jonas");
  await field(page, "Email").fill("jonas@example.com");
  await press(page, "Create invitation");

  const guest = await openAs();
  await guest.goto(await field(page, "Link").inputValue());
  await field(guest, "Password").fill("correct horse battery");
  await press(guest, "Join");
  await expect(guest.getByRole("heading", { name: "Schedules", exact: true })).toBeVisible();
  await guest.goto(`/scheduler?schedule=${id}`);
  await expect(guest.getByRole("dialog")).toContainText("not shared with you");

  await page.goto(`/scheduler?schedule=${id}`);
  await press(page, "Share");
  await pick(page, "Share with", /Jonas/);
  await expectAccessible(page);
  await press(page, "Save");
  await expect(page.getByText("Sharing saved")).toBeVisible();
  await guest.reload();
  const shared = guest.getByRole("dialog", { name: "Briefing" });
  await expect(shared.getByRole("button", { name: "Run now" })).toBeDisabled();
  await expect(shared.getByRole("link", { name: "Edit" })).toBeHidden();

  await press(page, "Copy to users");
  await pick(page, "Recipients", /Jonas/);
  await press(page, "Send copies");
  await expect(guest.getByRole("table").getByRole("link", { name: "Briefing" })).toHaveCount(2);

  await api('mutation ($id: ID!) { updateSchedule(id: $id, input: { prompt: "Go on at length" }) { id } }', { id });
  await page.goto(`/scheduler?schedule=${id}&tab=versions`);
  await expect(page.getByRole("tabpanel")).toContainText(/Be brief.*Go on at length/);
  await press(page, "Restore");
  await press(page.getByRole("dialog", { name: "Restore version 1?" }), "Restore");
  await expect(shared).toContainText("Be brief");
  await expect(page.getByRole("tabpanel")).toContainText("Version 3");

  await page.goto("/settings/audit");
  await expect(page.getByRole("table")).toContainText("Briefing");
});

test("nothing typed is lost when the session ends", async ({ page, context, admin, modelId: _ }) => {
  await page.goto("/scheduler/new");
  await field(page, "Name").fill("Kept");
  await field(page, "Prompt").fill("A long prompt.");
  await expect(page.getByRole("combobox", { name: "Model", exact: true })).toHaveValue(/test-model/);
  await context.clearCookies();
  await page.keyboard.press("Shift+Tab");
  // Any request now finds the session gone, and one may be under way already.
  await page.getByRole("button", { name: "Create schedule", includeHidden: true }).dispatchEvent("click");
  await expect(page.getByRole("dialog", { name: "Your session has ended" })).toBeVisible();
  await signIn(page, admin);
  await press(page, "Create schedule");
  await expect(page.getByRole("dialog", { name: "Kept" })).toContainText("A long prompt.");
});
