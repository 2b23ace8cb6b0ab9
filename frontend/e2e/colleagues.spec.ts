import type { Locator, Page, Response } from "@playwright/test";
import { type Api, create, createSchedule, expect, expectAccessible, field, press, test, visit } from "./harness";
import { furnish } from "./harness/office";

// In each test a form is open while a colleague, here the API, saves the same thing.

function update(api: Api, type: string, id: string, input: object) {
  const query = `mutation ($id: ID!, $input: Update${type}Input!) { update${type}(id: $id, input: $input) { id } }`;
  return api(query, { id, input });
}

const kept = (page: Page) => page.getByRole("list", { name: "Their changes that stay" }).getByRole("listitem");
const lost = (page: Page) =>
  page.getByRole("list", { name: "Their changes that yours would replace" }).getByRole("listitem");
const stepButton = (page: Page, key: string) => page.locator("button[aria-pressed]", { hasText: key });

test("a user's form gives back neither a permission nor a group", async ({ page, api }) => {
  const finance = await create(api, "Group", { name: "Finance" });
  await create(api, "Group", { name: "Sales" });
  const ann = { name: "Ann", email: "ann@example.com", groupIds: [finance], permissions: { scripts: "WRITE" } };
  const id = await create(api, "User", ann);
  await page.goto("/settings/users");
  await page.getByRole("row", { name: /Ann/ }).getByRole("button", { name: "Edit" }).click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Agents").selectOption("WRITE");
  await form.getByRole("combobox", { name: "Groups" }).click();
  await page.getByRole("listbox", { name: "Groups" }).getByRole("option", { name: "Sales" }).click();
  await field(form, "Name").click();

  await update(api, "Group", finance, { removeUserIds: [id] });
  await update(api, "User", id, { permissions: { scripts: "NONE" } });
  await press(page, "Save");
  await expect(kept(page)).toHaveText(["Groups › Finance: removed", "Permissions › Scripts: now “None”"]);
  await expectAccessible(page);
  await press(page, "Save my changes");
  await expect
    .poll(() =>
      api("query ($id: ID!) { user(id: $id) { account { groups { name } overrides { scripts agents } } } }", { id }),
    )
    .toEqual({ user: { account: { groups: [{ name: "Sales" }], overrides: { scripts: "NONE", agents: "WRITE" } } } });
});

test("a script's form keeps a new secret, also at its next save, and says what it would replace", async ({
  page,
  api,
}) => {
  const id = await create(api, "Script", {
    name: "Export",
    source: "true",
    secrets: [{ name: "OLD", value: "old-secret" }],
  });
  const stored = () => api("query ($id: ID!) { script(id: $id) { name secretNames } }", { id });
  await page.goto(`/scripts/${id}`);
  await field(page, "Name").fill("Mine");
  await field(page, "Value").fill("rotated-secret");
  await update(api, "Script", id, {
    name: "Theirs",
    secrets: [{ name: "OLD" }, { name: "THEIRS", value: "their-secret" }],
  });
  await press(page, "Save");
  await expect(kept(page)).toHaveText(["Secrets › THEIRS: added"]);
  await expect(lost(page)).toHaveText(["Name: now “Theirs”"]);
  await expect(page.getByRole("list", { name: /Secrets that they may have changed/ })).toHaveText(
    "Secrets › OLD › Value",
  );
  await press(page, "Replace with mine");
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  expect(await stored()).toEqual({ script: { name: "Mine", secretNames: ["OLD", "THEIRS"] } });

  await page.getByRole("button", { name: "Remove" }).first().click();
  await press(page, "Save");
  await expect.poll(stored).toEqual({ script: { name: "Mine", secretNames: ["THEIRS"] } });
});

test("a flow's form keeps a new approval, and asks before it is removed", async ({ page, api, receiver }) => {
  const post = { key: "post", action: { http: { method: "POST", url: receiver.url } } };
  const id = await create(api, "Flow", { name: "Send", steps: [post] });
  await page.goto(`/flows/${id}`);
  await field(page, "Address").fill(`${receiver.url}/new`);
  const approval = { key: "ask", action: { approval: { message: "Send it?" } } };
  await update(api, "Flow", id, { steps: [approval, { ...post, after: ["ask"] }] });
  await press(page, "Save");
  await expect(kept(page)).toHaveText(["Steps › ask: added", "Steps › post › Waits for › ask: added"]);
  await press(page, "Save my changes");
  await expect
    .poll(() => api("query ($id: ID!) { flow(id: $id) { steps { key after } } }", { id }))
    .toMatchObject({ flow: { steps: [{ key: "ask" }, { key: "post", after: ["ask"] }] } });

  await stepButton(page, "ask").click();
  await press(page, "Remove this step");
  await expect(page.getByRole("dialog")).toContainText("without ask to hold them back: post");
  await press(page.getByRole("dialog"), "Cancel");
  await expect(stepButton(page, "ask")).toBeVisible();
});

test("where both rewired a flow, the user can go on from the colleague's steps", async ({ page, api, receiver }) => {
  const action = { http: { method: "POST", url: receiver.url } };
  const each = { key: "each", action: { forEach: { items: "[]" } } };
  const send = { key: "send", inside: "each", action };
  const id = await create(api, "Flow", { name: "Send", steps: [each, send] });
  await page.goto(`/flows/${id}`);
  await field(page, "Name").fill("Mine");
  await press(page, "Remove this step");
  await expect(page.getByRole("dialog")).toContainText("without each to hold them back: send");
  await press(page.getByRole("dialog"), "Remove this step");

  const approval = { key: "ask", action: { approval: { message: "Send it?" } } };
  await update(api, "Flow", id, { steps: [approval, { ...each, after: ["ask"] }, send] });
  await press(page, "Save");
  await expect(lost(page)).toHaveText(["Steps › ask: added", "Steps › each › Waits for › ask: added"]);
  await press(page, "Take theirs");
  await expect(stepButton(page, "ask")).toBeVisible();
  await press(page, "Save");
  await expect
    .poll(() => api("query ($id: ID!) { flow(id: $id) { name steps { key after } } }", { id }))
    .toMatchObject({
      flow: { name: "Mine", steps: [{ key: "ask" }, { key: "each", after: ["ask"] }, { key: "send" }] },
    });
});

test("the share dialog shows that a colleague revoked the access that it changes", async ({ page, api, modelId }) => {
  const id = await createSchedule(api, { name: "Sales", prompt: "Explain", target: { modelId } });
  const userId = await create(api, "User", { name: "Cy", email: "cy@example.com" });
  const share = (grants: object[]) =>
    api("mutation ($id: ID!, $grants: [GrantInput!]!) { setGrants(resourceId: $id, grants: $grants) { access } }", {
      id,
      grants,
    });
  await share([{ userId, access: "WRITE" }]);
  await page.goto(`/scheduler?schedule=${id}`);
  await press(page, "Share");
  await page.getByRole("combobox", { name: /Cy/ }).selectOption("READ");
  await share([]);
  await press(page, "Save");
  await expect(lost(page)).toHaveText(["Shared with › Cy: removed"]);
  await press(page, "Take theirs");
  await press(page, "Save");
  await expect(page.getByRole("combobox", { name: "Share with" })).toBeHidden();
  expect(await api("query ($id: ID!) { sharing(resourceId: $id) { grants { access } } }", { id })).toEqual({
    sharing: { grants: [] },
  });
});

test("the forms of settings keep what a colleague set beside the user's change", async ({ page, api }) => {
  await page.goto("/settings/devices");
  await page.locator('[data-path="licenses"]').fill("7");
  await api("mutation { updateDeviceSettings(input: {lostAfter: 600000}) { licenses } }");
  await press(page, "Save");
  await expect(kept(page)).toHaveText([/now “10\s?m/]);
  await press(page, "Save my changes");
  await expect
    .poll(() => api("{ deviceSettings { licenses lostAfter } }"))
    .toEqual({ deviceSettings: { licenses: 7, lostAfter: 600000 } });

  await page.goto("/settings/alerts");
  await page.locator('[data-path="mail"]').uncheck();
  const quietHours = { start: "20:00", end: "06:00", timeZone: "UTC" };
  await api("mutation ($input: AlertSettingsInput!) { updateAlertSettings(input: $input) { mail } }", {
    input: { mail: true, quietHours },
  });
  await page.getByRole("button", { name: "Save", exact: true }).first().click();
  await expect(kept(page)).toContainText([/20:00/]);
  await press(page, "Save my changes");
  await expect
    .poll(() => api("{ alertSettings { mail quietHours { start end timeZone } } }"))
    .toEqual({ alertSettings: { mail: false, quietHours } });
});

test("a folder's form keeps a colleague's move, and a note's form shows their text", async ({ page, api, modelId }) => {
  const parentId = await create(api, "ScriptFolder", { name: "Archive" });
  const folderId = await create(api, "ScriptFolder", { name: "Exports" });
  await page.goto("/scripts");
  await press(page.getByRole("row", { name: /Exports/ }), "Edit");
  await field(page, "Name").fill("Mine");
  await update(api, "ScriptFolder", folderId, { parentId });
  await press(page, "Save");
  await expect(kept(page)).toHaveText([/now “Archive”/]);
  await press(page, "Save my changes");
  await expect
    .poll(() => api("{ scriptFolders { name parentId } }"))
    .toEqual({ scriptFolders: expect.arrayContaining([{ name: "Mine", parentId }]) });

  const agentId = await create(api, "Agent", { name: "Analyst", modelId });
  const id = await createSchedule(api, { name: "Sales", prompt: "Explain", target: { agentId }, memory: true });
  const { note } = await api<{ note: { id: string } }>(
    'mutation ($id: ID!) { note: createMemory(scheduleId: $id, text: "Old") { id } }',
    { id },
  );
  await page.goto(`/scheduler?schedule=${id}`);
  await page.getByRole("tab", { name: "Memory" }).click();
  await page.getByRole("article").getByRole("button", { name: /Edit/ }).click();
  await field(page, "Note").fill("Mine");
  await api('mutation ($id: ID!) { updateMemory(id: $id, text: "Theirs") { id } }', note);
  await press(page, "Save");
  await expect(lost(page)).toHaveText(["Note: now “Theirs”"]);
  await press(page, "Take theirs");
  await expect(field(page, "Note")).toHaveValue("Theirs");
});

test("a schedule's editor joins the changes of both sides", async ({ page, api, modelId, receiver }) => {
  const channelId = await create(api, "Channel", { name: "Hook", config: { webhook: { url: receiver.url } } });
  const id = await createSchedule(api, { name: "Sales", prompt: "Explain", target: { modelId }, tags: ["old"] });
  await page.goto(`/scheduler/${id}/edit`);
  await page.getByText("More options").click();
  const tags = page.getByRole("combobox", { name: "Tags" });
  await tags.fill("mine");
  await tags.press("Enter");
  await update(api, "Schedule", id, { tags: ["theirs"], parameters: { store: 1 }, notifications: [{ channelId }] });
  await press(page, "Save");
  await expect(kept(page)).toContainText(["Hook: added"]);
  await press(page, "Save mine anyway");
  await expect
    .poll(() => api("query ($id: ID!) { schedule(id: $id) { tags parameters notifications { id } } }", { id }))
    .toMatchObject({ schedule: { tags: ["mine", "theirs"], parameters: { store: 1 }, notifications: [{}] } });
});

test("taking a colleague's version of a schedule keeps the edits that were not in conflict", async ({
  page,
  api,
  modelId,
}) => {
  const id = await createSchedule(api, { name: "Sales", prompt: "Explain", target: { modelId } });
  await page.goto(`/scheduler/${id}/edit`);
  const name = page.getByRole("textbox", { name: "Name" });
  const prompt = page.getByRole("textbox", { name: "Prompt" });
  await name.fill("Revenue");
  await prompt.fill("Mine");
  await update(api, "Schedule", id, { prompt: "Theirs" });
  await press(page, "Save");
  await press(page, "Take theirs");
  await expect(prompt).toHaveValue("Theirs");
  await press(page, "Save");
  await expect
    .poll(() => api("query ($id: ID!) { schedule(id: $id) { name prompt } }", { id }))
    .toMatchObject({ schedule: { name: "Revenue", prompt: "Theirs" } });
});

test("the budgets' form keeps a colleague's limit beside the one that was typed", async ({ page, api }) => {
  await page.goto("/settings/budgets");
  await page
    .getByLabel(/Tokens/)
    .first()
    .fill("5000");
  await api("mutation { setBudgets(input: {installation: {tokens: 0, cost: 20}}) { revision } }");
  await press(page, "Save");
  await expect(kept(page)).toHaveText([/now “20”/]);
  await press(page, "Save my changes");
  await expect
    .poll(() => api("{ budgets { installation { tokens cost } } }"))
    .toEqual({ budgets: { installation: { tokens: 5000, cost: 20 } } });
});

test("no form takes its own values for a colleague's change", async ({ page, belfry, api, llm, modelId, receiver }) => {
  test.setTimeout(300_000);
  const { screens } = await furnish({ belfry, api, llm, modelId, receiver });
  await create(api, "RunAsUser", { name: "Robot" });
  await page.goto("/scheduler");
  await expect(page.getByRole("table")).toBeVisible();
  async function save(scope: Page | Locator, what: string) {
    const isSave = (response: Response) => /"mutation (Update|Set)/.test(response.request().postData() ?? "");
    const answer = page.waitForResponse(isSave);
    await scope.getByRole("button", { name: "Save", exact: true }).first().click();
    expect((await (await answer).json()).errors, what).toBeUndefined();
    await expect(page.locator("button[data-loading]")).toHaveCount(0);
  }

  const pages = [
    "agent",
    "flow",
    "dashboard",
    "script",
    "settings-alerts",
    "settings-channels",
    "settings-permissions",
    "settings-devices",
  ];
  for (const screen of pages) {
    await visit(page, screens[screen] ?? "");
    await save(page, screen);
  }
  const withDialogs = [
    "variables",
    "mcp-servers",
    "database",
    "knowledge-base",
    "devices",
    "scheduler-users",
    "settings-alerts",
    "settings-channels",
    "settings-providers",
    "settings-groups",
    "settings-units",
  ];
  for (const screen of withDialogs) {
    await visit(page, screens[screen] ?? "");
    const buttons = await page.getByRole("button", { name: /^Edit/ }).all();
    expect.soft(buttons.length, screen).toBeGreaterThan(0);
    for (const button of buttons) {
      await button.click();
      await save(page.getByRole("dialog"), screen);
      await expect(page.getByRole("dialog")).toBeHidden();
    }
  }
});
