import { createSchedule, expect, runNow, test } from "./harness";

test("the playground runs a query and follows a subscription", async ({ page, api, receiver }) => {
  const id = await createSchedule(api, {
    name: "Heartbeat",
    target: { handler: { name: "http", config: { url: receiver.url } } },
  });
  await page.goto("/playground");
  const result = page.locator(".result-window");
  const execute = page.getByRole("button", { name: /^(Execute|Run)/ }).first();

  await execute.click();
  await page.getByRole("menuitem", { name: "Schedules" }).click();
  await expect(result).toContainText("Heartbeat");

  await execute.click();
  await page.getByRole("menuitem", { name: "Runs" }).click();
  await expect(async () => {
    await runNow(api, id);
    await expect(result).toContainText("runChanged", { timeout: 2000 });
  }).toPass();
});
