import { createSchedule, expect, runNow, test } from "./harness";

test("the playground runs a query and follows a subscription", async ({ page, api, receiver }) => {
  const id = await createSchedule(api, {
    name: "Heartbeat",
    target: { handler: { name: "http", config: { url: receiver.url } } },
  });
  await page.goto("/playground");
  const result = page.locator(".result-window");
  await page.getByRole("button", { name: "Run operation" }).click();
  await expect(result).toContainText("Heartbeat");

  await page.getByRole("button", { name: "Choose operation to run" }).click();
  await page.getByRole("menuitemradio", { name: "Runs" }).click();
  await page.getByRole("button", { name: "Run operation" }).click();
  await expect(async () => {
    await runNow(api, id);
    await expect(result).toContainText("runChanged", { timeout: 2000 });
  }).toPass();
});
