import { createSchedule, expect, field, nameSchedule, press, runNow, test } from "./harness";

const maintenance = { handler: { name: "maintenance" } };

test("dates and numbers are stored as they were typed", async ({ page, api, modelId }) => {
  await page.goto(`/scheduler/new?target=MODEL&targetId=${modelId}`);
  await nameSchedule(page, "Typed");
  await field(page, "Prompt").fill("Go");
  for (const summary of await page.locator("form details > summary").all()) await summary.click();
  const [start, end] = await page.locator("input[type=date]").all();
  await start?.fill("2031-01-06");
  await end?.fill("2020-01-01");
  await page.getByRole("textbox", { name: /Cost per month/i }).fill("2,500.00");
  await press(page, "Create schedule");
  await expect(page.getByText("would end at once")).toBeVisible();

  await end?.fill("2031-02-01");
  await page.getByRole("textbox", { name: /Tokens per month/i }).fill("1,2,3");
  await press(page, "Create schedule");
  await expect(page.getByRole("textbox", { name: /Tokens per month/i })).toBeFocused();
  await page.getByRole("textbox", { name: /Tokens per month/i }).fill("1,000");
  await press(page, "Create schedule");
  await expect(page.getByRole("dialog")).toContainText("Typed");
  const stored = await api<{ schedules: { nodes: [{ startAt: string; endAt: string; policy: object }] } }>(
    "{ schedules(filter: {sources: [USER]}) { nodes { startAt endAt policy { maxCostPerMonth maxTokensPerMonth } } } }",
  );
  const [{ startAt, endAt, policy }] = stored.schedules.nodes;
  expect(policy).toEqual({ maxCostPerMonth: 2500, maxTokensPerMonth: 1000 });
  expect(Date.parse(endAt) - Date.parse(startAt)).toBe(27 * 86_400_000 - 1000);
});

test("a stale form does not give back a right that was taken meanwhile", async ({ page, api, belfry }) => {
  await belfry.createUser("Ann", { admin: true });
  const found = await api<{ users: { nodes: [{ id: string }] } }>(
    '{ users(filter: {search: "Ann"}) { nodes { id } } }',
  );
  const [{ id }] = found.users.nodes;
  await page.goto("/settings/users");
  await page.getByRole("row", { name: /Ann/ }).getByRole("button", { name: "Edit" }).click();
  await field(page.getByRole("dialog"), "Name").fill("Anne");
  await api("mutation ($id: ID!) { updateUser(id: $id, input: {admin: false}) { id } }", { id });
  await press(page, "Save");
  await press(page, "Save my changes");
  await expect
    .poll(() => api("query ($id: ID!) { user(id: $id) { name admin } }", { id }))
    .toEqual({ user: { name: "Anne", admin: false } });
  await page.goto("/settings/audit?q=admin+right");
  await expect(page.getByRole("table")).toContainText("Took the admin right from “Ann”");
});

test("a change names the schedules that it would stop, and the list then shows them", async ({
  page,
  api,
  modelId,
}) => {
  const { createAgent } = await api<{ createAgent: { id: string } }>(
    'mutation ($modelId: ID!) { createAgent(input: {name: "Analyst", modelId: $modelId}) { id } }',
    { modelId },
  );
  await createSchedule(api, { name: "Daily sales", target: { agentId: createAgent.id } });
  await page.goto("/agents");
  await page.getByRole("switch").click();
  await expect(page.getByRole("dialog")).toContainText("Daily sales: The agent Analyst is switched off.");
  await press(page, "Go ahead anyway");
  await expect(page.getByRole("switch")).not.toBeChecked();
  await page.goto("/scheduler");
  await expect(page.getByRole("row", { name: /Daily sales/ })).toContainText("Cannot run");
  await expect(page.getByRole("button", { name: "Not runnable 1" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Active 1" })).toBeVisible();
});

test("a double click runs a paused schedule once", async ({ page, api }) => {
  const id = await createSchedule(api, { name: "Tidy", paused: true, target: maintenance });
  await page.goto("/scheduler");
  await page.getByRole("button", { name: /Run.*Tidy/ }).dblclick();
  await expect(page.getByRole("row", { name: /Tidy/ })).toContainText("Completed");
  expect(await api("query ($id: ID!) { runs(filter: {scheduleId: $id}) { totalCount } }", { id })).toEqual({
    runs: { totalCount: 1 },
  });
  await expect(page.getByRole("row", { name: /Tidy/ })).toContainText("Paused");
});

test("a failed delivery shows on its schedule", async ({ page, api, belfry }) => {
  const notifications = [{ url: `${belfry.url}/hooks/none/none` }];
  await runNow(api, await createSchedule(api, { name: "Tidy", target: maintenance, notifications }));
  await page.goto("/scheduler");
  await expect(page.getByRole("row", { name: /Tidy/ })).toContainText("Not delivered");
});

test("a revoked schedule leaves an open page", async ({ api, belfry, openAs }) => {
  const ann = await belfry.createUser("Ann");
  const { viewer } = await belfry.apiAs(ann)<{ viewer: { id: string } }>("{ viewer { id } }");
  const id = await createSchedule(api, { name: "Shared", target: maintenance });
  const share = (grants: object[]) =>
    api("mutation ($id: ID!, $grants: [GrantInput!]!) { setGrants(resourceId: $id, grants: $grants) { access } }", {
      id,
      grants,
    });
  await share([{ userId: viewer.id, access: "READ" }]);
  const page = await openAs(ann);
  await page.goto(`${belfry.url}/scheduler`);
  await expect(page.getByRole("row", { name: /Shared/ })).toBeVisible();
  await expect(page.getByRole("link", { name: "Add a schedule" })).toBeHidden();
  await share([]);
  await expect(page.getByRole("row", { name: /Shared/ })).toBeHidden();
});

test("a refusal is in the app's language", async ({ page }) => {
  await page.addInitScript(() => localStorage.setItem("belfry.language", "de"));
  await page.goto("/flows/new");
  await field(page, "Name").fill("Leer");
  await press(page, "Speichern");
  await expect(page.getByText("Ein Ablauf braucht mindestens einen Schritt")).toBeVisible();
});
