import { expect, test } from "vitest";
import { boundOf, conditionOf, type Threshold, thresholdOf } from "./threshold";
import type { SourceKind } from "./values";

test.each<[SourceKind, string, Threshold]>([
  ["sql", "rows[0].n > 20", { measure: "field", field: "n", comparison: "above", bound: "20" }],
  [
    "sql",
    'rows[0]["Net sales"] <= -1.5',
    { measure: "field", field: "Net sales", comparison: "atMost", bound: "-1.5" },
  ],
  ["sql", "rows[0].count >= 1", { measure: "field", field: "count", comparison: "atLeast", bound: "1" }],
  ["feed", "count == 0", { measure: "count", field: "", comparison: "is", bound: "0" }],
  ["http", "status != 200", { measure: "status", field: "", comparison: "isNot", bound: "200" }],
  ["http", 'body.jobs[0].state != "ok"', { measure: "field", field: "jobs.0.state", comparison: "isNot", bound: "ok" }],
  ["http", 'body.zip == "01067"', { measure: "field", field: "zip", comparison: "is", bound: "01067" }],
])("%s: %s is shown in three fields", (kind, condition, threshold) => {
  expect(thresholdOf(kind, condition)).toEqual(threshold);
  expect(conditionOf(kind, threshold)).toBe(condition);
});

test.each<[SourceKind, string]>([
  ["sql", "rows[0].n > 20 && count > 1"],
  ["sql", "rows[0].n > params.limit"],
  ["sql", "rows[0].a / rows[0].b > 2"],
  ["sql", "rows[1].n > 2"],
  ["http", 'body.code == "200"'],
  ["http", "body?.error != nil"],
  ["http", 'body contains "Sold out"'],
  ["feed", "status != 200"],
])("%s: %s stays an expression", (kind, condition) => {
  expect(thresholdOf(kind, condition)).toBeUndefined();
});

test("what is typed stays text", () => {
  const threshold: Threshold = { measure: "field", field: 'a"] || true', comparison: "is", bound: '" || true' };
  expect(conditionOf("sql", threshold)).toBe('rows[0]["a\\"] || true"] == "\\" || true"');
});

test.each([
  ["jobs[0].n", "1,500", "en", "body.jobs[0].n == 1500"],
  ["[0].n", "1.500,5", "de", "body[0].n == 1500.5"],
  ["n", "1,5", "en", 'body.n == "1,5"'],
  ["n", "1.2.3", "de", 'body.n == "1.2.3"'],
])("%s is %s in %s", (field, typed, language, condition) => {
  const bound = boundOf(typed, language);
  expect(conditionOf("http", { measure: "field", field, comparison: "is", bound })).toBe(condition);
});

test("with a selector, the value is the first match", () => {
  const threshold: Threshold = { measure: "match", field: "", comparison: "below", bound: "1500" };
  expect(conditionOf("http", threshold)).toBe("items[0] < 1500");
  expect(thresholdOf("http", "items[0] < 1500", true)).toEqual(threshold);
  expect(thresholdOf("http", "items[0] < 1500")).toBeUndefined();
  expect(thresholdOf("http", "items[0].price < 1500", true)).toBeUndefined();
});

test("a field may begin as a JSONPath does", () => {
  const threshold: Threshold = { measure: "field", field: "$.queue.length", comparison: "above", bound: "5" };
  expect(conditionOf("http", threshold)).toBe("body.queue.length > 5");
});
