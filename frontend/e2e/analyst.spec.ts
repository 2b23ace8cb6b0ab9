import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { expect, expectAccessible, field, pick, press, region, test } from "./harness";
import { createShop } from "./harness/sales";

/** Node has no SQLite of its own before version 22. */
function createSqlite(path: string, script: string) {
  const program = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())";
  execFileSync("python3", ["-c", program, path], { input: script });
}

test("the SQL editor keeps what is typed, and Escape keeps the panel", async ({ page }) => {
  await page.goto("/dashboards/new");
  await press(page, "Add a panel");
  const editor = field(page, "Query");
  const suggestion = page.getByRole("option", { name: "select" });
  await editor.pressSequentially("select 1 as sel");
  await expect(suggestion).toBeVisible();
  // The editor ignores keys for a moment after its suggestions open, which would hide the fault.
  await page.waitForTimeout(200);
  await page.keyboard.press("Enter");
  await expect(editor.locator(".cm-line")).toHaveText(["select 1 as sel", ""]);

  await editor.pressSequentially("sele");
  await expect(suggestion).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(suggestion).toBeHidden();
  await page.keyboard.press("Escape");
  await editor.pressSequentially("c");
  await expect(suggestion).toBeVisible();
  await page.waitForTimeout(200);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(editor.locator(".cm-line").last()).toHaveText("select");
});

test("a query becomes a chart, a panel, and an export with no schedule", async ({ page, belfry, admin }) => {
  const shop = `/databases/${await createShop(belfry, admin)}`;
  const dialog = page.getByRole("dialog");
  await page.goto(shop);
  await press(page, "Show rows of sales");
  await press(page, "Chart this");
  await expect(region(page, "Preview").locator("svg").first()).toContainText("South");
  await expectAccessible(page);
  await press(page, "Add to a dashboard");
  await field(dialog, "Title").fill("By region");
  await field(dialog, "Name of the new dashboard").fill("Shop");
  await press(dialog, "Add");
  await expect(region(page, "By region")).toContainText("South");

  await page.goto(shop);
  await field(page, "SQL").fill("SELECT sum(amount) FROM sales");
  await press(page, "Run query");
  await press(page, "Add to a dashboard");
  await field(dialog, "Title").fill("Total");
  await pick(dialog, "Dashboard", "Shop");
  await press(dialog, "Add");
  await expect(region(page, "Total")).toContainText("42");
  await expect(region(page, "By region")).toBeVisible();

  await press(page, "Try it");
  await expect(dialog.frameLocator("iframe").locator("body")).toContainText(/By region.*Total.*42/s);
});

test("a flow is tried in its editor, which then offers the fields", async ({ page, api, belfry, admin }) => {
  const databaseId = await createShop(belfry, admin);
  const query = "SELECT region, amount FROM sales WHERE amount > {{params.least}}";
  const steps = [
    { key: "sales", action: { sql: { databaseId, query } } },
    { key: "big", after: ["sales"], action: { condition: { expression: "1 > 0" } } },
  ];
  const { createFlow } = await api<{ createFlow: { id: string } }>(
    "mutation ($input: CreateFlowInput!) { createFlow(input: $input) { id } }",
    { input: { name: "Sales", steps } },
  );
  await page.goto(`/flows/${createFlow.id}`);
  await field(page, "least").fill("20");
  await press(page, "Try it");
  await expect(page.getByRole("group", { name: "Last try of sales" })).toContainText(/South\s*30/);

  await press(region(page, "Result"), "steps.sales.rows[0].region");
  await press(page, "Try it");
  await expect(page.getByRole("group", { name: "Result of the last try" })).toContainText("South");
  await page.getByRole("button", { name: /big/ }).first().click();
  await expect(region(page, "Steps").getByRole("button", { name: "steps.sales.rows[0].amount" })).toBeVisible();
  await expectAccessible(page);
});

test("among 3,000 tables, an owner finds one, explains it and chooses it", async ({ page, api }, testInfo) => {
  const path = testInfo.outputPath("shop.db");
  const others = Array.from({ length: 2998 }, (_, n) => `CREATE TABLE answers_${n} (id integer, answer text);`);
  createSqlite(
    path,
    `BEGIN; ${others.join("\n")}
    CREATE TABLE customers (id integer PRIMARY KEY);
    CREATE TABLE orders (
      id integer PRIMARY KEY,
      customer_id integer REFERENCES customers(id),
      gross real,
      net real -- official
    ); COMMIT;`,
  );
  const { createDatabase } = await api<{ createDatabase: { id: string } }>(
    "mutation ($input: CreateDatabaseInput!) { createDatabase(input: $input) { id } }",
    { input: { name: "Shop", url: `sqlite:${path}` } },
  );
  await page.goto(`/databases/${createDatabase.id}`);
  const tables = page.getByRole("table", { name: "Tables" });
  const dialog = page.getByRole("dialog");
  await expect(tables.getByRole("row")).toHaveCount(26);
  await field(page, "Find a table, a column or a comment").fill("official");
  await expect(tables).toContainText(/orders.*primary key.*→ customers\.id.*official/);

  await press(page, "Notes on orders");
  await field(dialog, "The whole table").fill("Test orders never count.");
  await field(dialog, "net real").fill("This is our revenue.");
  await expectAccessible(page);
  await press(dialog, "Save");
  await expect(tables).toContainText(/Test orders never count.*official This is our revenue/);

  await press(page, "Choose tables");
  const chosen = dialog.getByRole("combobox");
  await chosen.fill("answers_299*");
  await chosen.press("Enter");
  await chosen.fill("orde");
  await page.getByRole("option", { name: "orders" }).click();
  await press(dialog, "Save");
  await expect(page.getByText("Tables that models are shown: 10 of 3,000.")).toBeVisible();
  await field(page, "Find a table, a column or a comment").fill("customer");
  await expect(tables).toContainText(/customers.*Not chosen.*orders.*This is our revenue/);
  await expectAccessible(page);
});

test("BigQuery takes its key as a pasted file, and does not show it again", async ({ page, receiver }) => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = {
    type: "service_account",
    client_email: "belfry@acme.example",
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
    token_uri: new URL("/token", receiver.url).href,
  };
  await page.goto("/databases");
  await press(page, "Connect a database");
  await field(page, "Name").fill("Warehouse");
  await field(page, "Address").fill(`bigquery://acme/shop?endpoint=${receiver.url}`);
  await field(page, "Service account key").fill("{}");
  await press(page, "Save");
  await expect(page.getByText("This is not the JSON file")).toBeVisible();
  await field(page, "Service account key").fill(JSON.stringify(key, null, 2));
  await press(page, "Save");
  await expect(page.getByText("BigQuery · bigquery://acme/shop", { exact: true })).toBeVisible();
  await expect.poll(() => JSON.stringify(receiver.requests)).toContain("assertion=");
});
