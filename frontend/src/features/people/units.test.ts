import { expect, test } from "vitest";
import { unitOptions } from "./units";

const units = [
  { id: "berlin", name: "Berlin", parentId: "europe" },
  { id: "europe", name: "Europe", parentId: "sales" },
  { id: "research", name: "Research", parentId: null },
  { id: "sales", name: "Sales", parentId: null },
];

test("a unit follows its parent, whatever the order given", () => {
  expect(unitOptions(units).map(({ label }) => label)).toEqual([
    "Research",
    "Sales",
    "Sales › Europe",
    "Sales › Europe › Berlin",
  ]);
});

test("a unit is not offered its own branch as a parent", () => {
  expect(unitOptions(units, "europe").map(({ value }) => value)).toEqual(["research", "sales"]);
});
