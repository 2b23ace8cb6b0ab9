import { expect, test } from "vitest";
import { parseNumber } from "./number";

test.each([
  ["1,000", "en", 1000],
  ["2,500.00", "en", 2500],
  ["2,500.00", "de", 2500],
  ["2.500,50", "en", 2500.5],
  ["1.000", "de", 1000],
  ["1,000", "de", 1],
  ["0,5", "en", 0.5],
  ["0.125", "de", 0.125],
  ["1 000 000", "ko", 1e6],
  ["-.5", "en", -0.5],
  ["1,2,3", "en", undefined],
  ["12 apples", "en", undefined],
  ["-", "en", undefined],
])("%s in %s is %s", (text, locale, value) => expect(parseNumber(text, locale)).toBe(value));

test("a whole number has no fraction", () => {
  expect(parseNumber("1.000", "en", true)).toBe(1000);
  expect(parseNumber("1.5", "en", true)).toBeUndefined();
});
