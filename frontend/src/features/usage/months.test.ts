import { expect, test } from "vitest";
import { daysOf, monthOf } from "./months";

test("months step across the year's end, and know their length", () => {
  expect(monthOf("2027-01", -1)).toBe("2026-12");
  expect(monthOf("2027-12-31T23:59:00Z", 1)).toBe("2028-01");
  expect(daysOf("2028-02").at(-1)).toBe("2028-02-29");
});
