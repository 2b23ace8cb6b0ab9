import { expect, test } from "vitest";
import { find, isAbout } from "./catalog";

test("a note finds its table as the server does", () => {
  const tables = ['"Orders"', "shop.items", "shop.users", "crm.users"].map((name) => ({ name }));
  const isOn = (name: string, table: string) => isAbout({ name }, tables)({ table, column: null, text: "" });
  expect(isOn('"Orders"', "public.orders")).toBe(true);
  expect(isOn("shop.items", "items")).toBe(true);
  expect(isOn("shop.users", "users")).toBe(false);
  expect(isOn("shop.users", "crm.users")).toBe(false);
});

test("a search puts names before columns and comments", () => {
  const tables = [{ name: "a", columns: [{ name: "x", comment: "Net revenue" }] }, { name: "b" }, { name: "revenue" }];
  expect(find(tables, "Revenue").map(({ name }) => name)).toEqual(["revenue", "a"]);
});
