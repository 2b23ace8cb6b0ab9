import { expect, expectAccessible, field, press, region, test } from "./harness";

test("a table is linked once its dates are explained, and shows its age and its trouble", async ({
  page,
  receiver,
}) => {
  let file = "day,city,amount\n01/02/2027,Köln,12\n03/04/2027,서울,30\n";
  receiver.handle = (_, response) => response.end(file);
  await page.goto("/databases");
  await press(page, "Link a table");
  const dialog = page.getByRole("dialog");
  await field(dialog, "Address").fill(`${receiver.url}/orders.csv`);
  await field(dialog, "Table name").fill("orders");
  expect(receiver.requests).toEqual([]);
  await press(dialog, "Read the source");
  const order = dialog.getByLabel("01/02/03 means");
  await expect(order).toHaveAccessibleDescription(/more than one date/);
  await expect(dialog.getByRole("button", { name: "Link", exact: true })).toBeDisabled();
  await order.selectOption("1 February 2003");
  await expect(dialog.getByRole("table")).toContainText(/2027-02-01Köln12.*Σ 42/);
  await expectAccessible(page);
  await press(dialog, "Link");

  const links = region(page, "Linked tables");
  await expect(links).toContainText("2 rows");
  await expect(links.locator("time")).toBeVisible();
  file = "day,amount\n05/06/2027,7\n";
  await press(links, "Refresh orders");
  await expect(links).toContainText("no longer has these columns: city");
  await expectAccessible(page);
  await press(links, "Accept the source as it is");
  await expect(links).toContainText("1 row");

  file = "day,amount\n05/06/2027,7\n06/06/2027,8\n07/06/2027,2\n";
  await press(links, "Edit the link of orders");
  await expect(dialog.getByRole("table")).toContainText("2027-06-05");
  await press(dialog, "Save");
  await expect(links).toContainText("3 rows");

  await press(links, "Unlink orders");
  await press(dialog, "Unlink");
  await expect(page.getByText("It has no tables")).toBeVisible();
});
