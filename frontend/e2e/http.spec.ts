import { create, createAndRun, expect, expectAccessible, field, nameSchedule, press, region, test } from "./harness";

test("an http target sends its headers and body, and refuses a header that is given twice", async ({
  page,
  receiver,
}) => {
  await page.goto("/scheduler/new?target=HANDLER");
  await nameSchedule(page, "Ship");
  await field(page, "Address").fill(receiver.url);
  await field(page, "Body").fill("Orders of");
  await press(region(page, "What runs"), "schedule_name");
  for (let row = 0; row < 3; row++) await press(page, "Add a header");
  await field(page, "Header 1").fill("X-Shop");
  await field(page, "Value of header 1").fill("Berlin");
  await field(page, "Header 3").fill("x-shop");
  await press(page, "Create schedule");
  await expect(field(page, "Header 3")).toHaveAccessibleDescription("This header is given twice.");
  await expectAccessible(page);

  await press(page, "Remove header 3");
  await createAndRun(page);
  await expect
    .poll(() => receiver.requests)
    .toMatchObject([{ method: "POST", headers: { "x-shop": "Berlin" }, body: "Orders of Ship" }]);
});

test("a flow's step drops an empty header, shows an error at its row, and keeps a stored secret", async ({
  page,
  api,
  receiver,
}) => {
  const http = { url: receiver.url, headers: [{ name: "Authorization", value: "Bearer secret", secret: true }] };
  const id = await create(api, "Flow", { name: "Fetch", steps: [{ key: "fetch", action: { http } }] });
  await page.goto(`/flows/${id}`);
  await page.getByRole("checkbox", { name: "Secret" }).uncheck();
  await expect(field(page, "Value of header 1")).toHaveAccessibleDescription(/Enter it again/);
  await page.getByRole("checkbox", { name: "Secret" }).check();
  await press(page, "Add a header");
  await press(page, "Add a header");
  await field(page, "Header 3").fill("no:name");
  await press(page, "Save");
  await expect(field(page, "Header 3")).toHaveAttribute("aria-invalid", "true");

  await field(page, "Header 3").fill("X-Shop");
  await field(page, "Value of header 3").fill("Berlin");
  await press(page, "Save");
  const headers = [
    { name: "Authorization", secret: true },
    { name: "X-Shop", value: "Berlin" },
  ];
  await expect
    .poll(() =>
      api("query ($id: ID!) { flow(id: $id) { steps { action { http { headers { name value secret } } } } } }", { id }),
    )
    .toMatchObject({ flow: { steps: [{ action: { http: { headers } } }] } });
});

test("an http target's stored header is not shown, stays when its field is emptied, and has its error on its row", async ({
  page,
  api,
  receiver,
}) => {
  const config = { url: receiver.url, headers: { "X-Key": "open-sesame" } };
  const trigger = { event: { name: "never" } };
  const id = await create(api, "Schedule", { name: "Ship", trigger, target: { handler: { name: "http", config } } });
  await page.goto(`/scheduler/${id}/edit`);
  const value = field(page, "Value of header 1");
  await expect(value).toHaveValue("");
  await expect(value).toHaveAttribute("placeholder", "Stored; type to replace");
  await value.fill("{{yesterdy}}");
  await press(page, "Save");
  await expect(value).toHaveAccessibleDescription(/Unknown variable/);

  await value.fill("");
  await field(page, "Address").fill(`${receiver.url}/new`);
  await press(page, "Save");
  await expect(page).not.toHaveURL(/edit/);
  await api("mutation ($id: ID!) { runNow(scheduleId: $id) { id } }", { id });
  await expect.poll(() => receiver.requests).toMatchObject([{ headers: { "x-key": "open-sesame" } }]);
});
