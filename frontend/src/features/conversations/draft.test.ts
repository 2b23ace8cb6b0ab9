import { expect, test } from "vitest";
import { extendDraft, prettyJson } from "./draft";

test("pieces join, a gap is marked, and a new key starts over", () => {
  const first = extendDraft(null, { key: "a", index: 0, text: "Sales " });
  expect(extendDraft(first, { key: "a", index: 1, text: "rose" }).text).toBe("Sales rose");
  expect(extendDraft(first, { key: "a", index: 3, text: "rose" }).text).toBe("Sales  … rose");
  expect(extendDraft(first, { key: "b", index: 0, text: "Again" }).text).toBe("Again");
});

test("only objects and lists count as JSON", () => {
  expect(prettyJson('{"n":1}')).toBe('{\n  "n": 1\n}');
  expect(prettyJson("42")).toBeNull();
  expect(prettyJson("[a link](/here)")).toBeNull();
});
