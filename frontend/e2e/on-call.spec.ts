import { create, createSchedule, expect, expectAccessible, field, press, runNow, test } from "./harness";

test("an open window shows in the list of schedules, is edited and ended early", async ({ page, api, receiver }) => {
  const target = { handler: { name: "http", config: { url: receiver.url } } };
  await createSchedule(api, { name: "Invoices", target, tags: ["db"] });
  const startAt = new Date().toISOString();
  await create(api, "MaintenanceWindow", { name: "Upgrade", tag: "db", startAt, duration: 3_600_000 });
  await page.goto("/scheduler");
  await expect(page.getByRole("row", { name: /Invoices/ })).toContainText("In maintenance");
  await page.getByRole("table").getByRole("link", { name: "Invoices" }).click();
  await expect(page.getByText("The maintenance window “Upgrade” is open until")).toBeVisible();
  await expectAccessible(page);

  const dialog = page.getByRole("dialog");
  await page.goto("/settings/maintenance");
  await press(page, "Edit Upgrade");
  await field(dialog, "Name").fill("Move");
  await press(dialog, "Save");
  const row = page.getByRole("row", { name: /Move/ });
  await expect(row).toContainText("Open now");
  await expectAccessible(page);
  await press(page, "End Move now");
  await press(dialog, "End now");
  await expect(row).toContainText("Over");
});

test("each cause has a row, and a restarted run says so and cannot be chosen", async ({ page, api, receiver }) => {
  receiver.handle = ({ path }, response) => response.writeHead(500).end(`${path.slice(1)} is down`);
  for (const name of ["crm", "erp"]) {
    const target = { handler: { name: "http", config: { url: `${receiver.url}/${name}` } } };
    await runNow(api, await createSchedule(api, { name, target }), "FAILED");
  }
  await page.goto("/runs");
  const causes = page.getByRole("table");
  await expect(causes.getByRole("link")).toHaveCount(2);
  await causes.getByRole("link", { name: /crm is down/ }).click();
  await expect(causes.getByRole("link")).toHaveCount(1);
  receiver.handle = (_, response) => response.end("ok");
  await page.getByLabel("Select all on this page").check();
  await press(page, "Restart 1");
  await press(page.getByRole("dialog"), "Restart 1");
  await expect(page.getByText("No run matches.")).toBeVisible();

  await page.goto("/runs?status=FAILED");
  await expect(page.getByRole("link", { name: "Restarted" })).toHaveCount(1);
  await expect(page.getByLabel("Select the run of crm")).toBeDisabled();
  await expect(page.getByLabel("Select the run of erp")).toBeEnabled();
  await expectAccessible(page);
});
