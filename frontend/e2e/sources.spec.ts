import { chooseFiles, expect, expectAccessible, field, press, region, test } from "./harness";

test("a file becomes a table once its dates are explained, and can only be read", async ({ page }) => {
  await page.goto("/databases");
  await press(page, "Upload a file");
  const dialog = page.getByRole("dialog");
  await chooseFiles(dialog, { "orders.csv": "day,city,amount\n01/02/2027,Köln,12\n03/04/2027,서울,30\n" });
  const order = dialog.getByLabel("01/02/03 means");
  await expect(order).toHaveAccessibleDescription(/more than one date/);
  await expect(dialog.getByRole("button", { name: "Import" })).toBeDisabled();
  await expectAccessible(page);
  await order.selectOption("1 February 2003");
  await expect(dialog.getByRole("table", { name: "orders" })).toContainText(/2027-02-01Köln12.*Σ 42/);
  await press(dialog, "Import");

  await press(page, "Show rows of orders");
  await expect(page.getByRole("table", { name: "Answer" })).toContainText(/2027-02-01Köln12.*서울30/);
  await field(page, "SQL").fill("DELETE FROM orders");
  await press(page, "Run query");
  await expect(region(page, "Try a query")).toContainText(/read.?only|only read/i);
  await field(page, "SQL").fill("SELECT sum(amount) AS total FROM orders");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("table", { name: "Answer" })).toHaveText("total42");
  await expectAccessible(page);

  await press(page, "Delete orders");
  await press(dialog, "Delete");
  await expect(page.getByText("It has no tables")).toBeVisible();
});

test("an import asks about unclear amounts and a second table, and replaces nothing unasked", async ({ page }) => {
  const file = { "sales.csv": "Region,Amount\nNorth,10\nSouth,ca. 20\nEast,5\n\nTea,Bags\nGreen,500\n" };
  const dialog = page.getByRole("dialog");
  const submit = dialog.getByRole("button", { name: "Import" });
  await page.goto("/databases");
  await press(page, "Upload a file");
  await chooseFiles(dialog, file);
  const split = dialog.getByLabel("What follows empty rows or new column names");
  await expect(split).toHaveAccessibleDescription(/Line 6 follows empty rows/);
  await split.selectOption("Is another table");
  const amount = dialog.getByLabel("The column amount holds");
  await expect(amount).toHaveAccessibleDescription(/"ca. 20" is no number/);
  await expect(submit).toBeDisabled();
  await expectAccessible(page);
  await amount.selectOption("NUMBERS");
  await expect(region(page, "sales").first()).toContainText(/Σ 15.*stored as empty: 1/);
  await expect(dialog.getByRole("table", { name: "sales_table_2" })).toContainText("Σ 500");
  await submit.click();
  await expect(page.getByRole("button", { name: "Show rows of sales_table_2" })).toBeVisible();

  await press(page, "Upload a file");
  await chooseFiles(dialog, { "sales.csv": "Region,Amount\nWest,7\nEast,2\nTotal,9\nPrior year,5\n" });
  const summaries = dialog.getByLabel("Rows that may be totals or averages");
  await expect(summaries).toHaveAccessibleDescription(/line 5 \("Prior year/);
  await summaries.selectOption("LEAVE_OUT");
  await expect(dialog.getByRole("table", { name: "sales" })).toContainText("Σ 9");
  await expectAccessible(page);
  await dialog.getByLabel("Line 5", { exact: true }).selectOption("Keep");
  await expect(dialog.getByRole("table", { name: "sales" })).toContainText("Σ 14");
  const conflict = dialog.getByLabel("The table sales exists already");
  await expect(conflict).toBeVisible();
  await expect(submit).toBeDisabled();
  await conflict.selectOption("Keep both");
  await submit.click();
  await expect(page.getByRole("button", { name: "Show rows of sales_2" })).toBeVisible();
});

test("a database that cannot be read says why, and its password is not shown", async ({ page, receiver }) => {
  receiver.stop();
  await page.goto("/databases");
  await press(page, "Connect a database");
  await field(page, "Name").fill("Shop");
  await field(page, "Address").fill("shop");
  await press(page, "Save");
  await expect(field(page, "Address")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Address").fill(`postgres://reader:hunter2@${new URL(receiver.url).host}/shop`);
  await press(page, "Save");
  await expect(region(page, "Tables")).toContainText("The tables could not be read");
  await expect(page.getByRole("main")).not.toContainText("hunter2");
});

test("documents are added, one after its encoding is named, and found", async ({ page }) => {
  await page.goto("/knowledge");
  await press(page, "New knowledge base");
  await field(page, "Name").fill("Handbook");
  await press(page, "Save");
  await press(page, "Add documents");
  const dialog = page.getByRole("dialog");
  await chooseFiles(dialog, {
    "leave.md": "# Leave\n\nEveryone has thirty days of leave.",
    "reisen.txt": Buffer.from("Für Reisen nehmen wir die Bahn.", "latin1"),
  });
  await press(dialog, "Add");
  await expect(dialog.getByRole("alert")).toContainText([/reisen.txt.*not UTF-8/]);
  await dialog.getByRole("combobox", { name: "Encoding" }).fill("latin1");
  await press(dialog, "Add");
  await expect(region(page, "Documents").getByRole("link")).toHaveText(["leave.md", "reisen.txt"]);

  await page.getByRole("searchbox").fill("Bahn");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("article")).toContainText([/reisen.txt.*Für Reisen/]);
  await expectAccessible(page);
});

test("a personal MCP server lists its tools for the user's own token", async ({ page, receiver }) => {
  receiver.handle = ({ method, headers, body }, response) => {
    if (headers.authorization !== "Bearer mine") return response.writeHead(401).end();
    if (method !== "POST") return response.writeHead(405).end();
    const { id, method: call } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const inputSchema = { type: "object" };
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "mail", version: "1" },
      },
      "tools/list": {
        tools: [
          { name: "read_mail", inputSchema, annotations: { readOnlyHint: true } },
          { name: "send_mail", inputSchema },
        ],
      },
    };
    const outcome = results[call] ? { result: results[call] } : { error: { code: -32601, message: "no such method" } };
    return response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  };
  await page.goto("/mcp-servers");
  await press(page, "Add a server");
  await field(page, "Name").fill("Mail");
  await field(page, "Address").fill(receiver.url);
  await page.getByRole("switch", { name: "Each user has their own token" }).check();
  await press(page, "Save");
  await expect(page.getByRole("table")).toContainText("Needs your token");

  await press(page, "Your token for Mail");
  await field(page, "Token").fill("mine");
  await press(page, "Save");
  await press(page, "Tools of Mail");
  await expect(page.getByRole("article")).toHaveText(["read_mailOnly reads", "send_mailActs"]);
  await expectAccessible(page);
});
