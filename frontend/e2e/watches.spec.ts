import {
  create,
  createAndRun,
  createSchedule,
  expect,
  expectAccessible,
  field,
  nameSchedule,
  pick,
  press,
  region,
  runNow,
  test,
} from "./harness";
import { createShop } from "./harness/sales";

test("a threshold is tried, alarms, shows in the list, and opens as it was saved", async ({ page, belfry, admin }) => {
  await createShop(belfry, admin);
  await page.goto("/scheduler/new");
  await page.getByRole("button", { name: "Alarm at a threshold" }).click();
  await pick(page, "Database", "Shop");
  await press(page, "Try it");
  await expect(page.getByRole("alert")).toContainText("refunds");
  await field(page, "Query").fill("SELECT sum(amount) AS n FROM sales");
  await expect(page.getByRole("alert")).toBeHidden();
  await press(page, "Try it");
  await expect(page.getByText(/It would be an alarm now.*42/)).toBeVisible();
  await field(page, "Its name in messages").fill("Refunds");
  await field(page, "Remind every").fill("90");
  await expectAccessible(page);
  await createAndRun(page);
  await expect(region(page, "Result")).toContainText("Alarm: Refunds is 42, above 20");

  await page.goto("/scheduler");
  await press(page, "In alarm 1");
  await expect(page.getByRole("row", { name: /Alarm at a threshold/ })).toContainText("In alarm");
  await press(page, "Alarm at a threshold");
  await press(page.getByRole("dialog"), "Edit");
  await expect(field(page, "Column of the first row")).toHaveValue("n");
  await expect(field(page, "Remind every")).toHaveValue("90");
  await page.getByLabel("Comparison").selectOption("is below");
  await field(page, "Threshold").fill("1,000.5");
  await page.getByLabel("Speak when").selectOption("An expression is true");
  await expect(field(page, "Alarm when")).toHaveValue("rows[0].n < 1000.5");
});

test("a heartbeat has its address on save, and shows its pings as they come", async ({ page, api, request }) => {
  const target = { watch: { source: { heartbeat: { grace: 60_000 } } } };
  await page.goto(`/scheduler?schedule=${await createSchedule(api, { name: "Nightly backup", target })}`);
  await expect(page.getByText("No ping has come yet.")).toBeVisible();
  const address = await field(page, "Address for pings").inputValue();
  await expect(field(page, "Line for a crontab")).toHaveValue(/your-job; curl .*\/\$\?$/);

  await request.get(`${address}/start`);
  await request.post(`${address}/3`, { data: "<b>Disk full</b>" });
  await expect(page.getByRole("row", { name: /Exit code 3/ })).toContainText("<b>Disk full</b>");
  await expect(page.getByRole("dialog")).toContainText("In alarm");
  await expectAccessible(page);

  await request.post(`${address}/log`, { data: "Cleaning up" });
  await expect(page.getByRole("row", { name: /Cleaning up/ })).toBeVisible();
});

test("a secret reaches its host from the editor, and is never shown", async ({ page, receiver }) => {
  await page.goto("/variables");
  await press(page, "New variable");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Kind").selectOption("Secret");
  await field(dialog, "Name").fill("SHOP KEY");
  await field(dialog, "Value").fill("open-sesame");
  await dialog.getByLabel("Hosts that it may be sent to").first().fill(receiver.url);
  await expectAccessible(page);
  await press(dialog, "Save");
  await expect(field(dialog, "Name")).toHaveAccessibleDescription(/letters, digits/);
  await field(dialog, "Name").fill("SHOP_KEY");
  await press(dialog, "Save");
  await expect(page.getByRole("row", { name: /secrets.SHOP_KEY/ })).toContainText("127.0.0.1");

  receiver.handle = ({ path }, response) => response.end(`[{"id": 1, "asked": "${path}"}]`);
  await press(page, "Add a schedule");
  await nameSchedule(page, "Orders");
  await page.getByRole("radio", { name: "Watch" }).click();
  await page.getByLabel("Source").selectOption("Web address");
  await field(page, "Address").fill(`${receiver.url}/orders?key={{secrets.SHOP_KEY}}`);
  await press(page, "Try it");
  await expect(page.getByRole("cell", { name: "/orders?key=********" })).toBeVisible();
  await createAndRun(page);
  await expect(page.getByText("This check had nothing to tell")).toBeVisible();
  expect(receiver.requests.map(({ path }) => path)).toEqual(Array(2).fill("/orders?key=open-sesame"));
});

test("failures are found by their cause and restarted together; a route and a window are set up", async ({
  page,
  api,
  receiver,
}) => {
  await create(api, "Channel", { name: "Ops", config: { ntfy: { url: `${receiver.url}/ops` } } });
  receiver.handle = (_, response) => response.writeHead(500).end("Out of paper");
  for (const name of ["Invoices", "Labels"]) {
    const target = { handler: { name: "http", config: { url: receiver.url } } };
    await runNow(api, await createSchedule(api, { name, target, tags: ["print"] }), "FAILED");
  }
  await page.goto("/runs");
  await page.getByRole("searchbox").fill("PAPER");
  await expect(page).toHaveURL(/q=PAPER/);
  await page.getByRole("searchbox").fill("");
  await expect(page).not.toHaveURL(/q=/);
  await page
    .getByRole("table")
    .getByRole("link", { name: /Out of paper/ })
    .click();
  await expect(page).toHaveURL(/cause=http_error/);
  receiver.handle = (_, response) => response.end("ok");
  await page.getByLabel("Select all on this page").check();
  await expectAccessible(page);
  await press(page, "Restart 2");
  await press(page.getByRole("dialog"), "Restart 2");
  await expect(page.getByText("No run matches.")).toBeVisible();
  await expect.poll(() => receiver.requests).toHaveLength(4);

  const dialog = page.getByRole("dialog");
  await page.goto("/settings/alerts");
  await press(page, "Add a route");
  await field(dialog, "Name").fill("Printing");
  await pick(dialog, "Channel", "Ops");
  await pick(dialog, "Only schedules with this tag", "print");
  await press(dialog, "Save");
  await expect(region(page, "Alert routes").getByRole("row", { name: /Printing/ })).toContainText("print");

  await press(page, "Maintenance windows");
  await press(page, "New window");
  await field(dialog, "Name").fill("New toner");
  await expectAccessible(page);
  await press(dialog, "Create");
  await expect(page.getByRole("row", { name: /New toner/ })).toContainText("Open now");
});
