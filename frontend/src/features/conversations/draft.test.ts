import { expect, test } from "vitest";
import { extendDraft } from "./draft";

test("pieces join, a gap is marked, and a new key starts over", () => {
  const first = extendDraft(null, { key: "a", index: 0, text: "Sales " });
  expect(extendDraft(first, { key: "a", index: 1, text: "rose" }).text).toBe("Sales rose");
  expect(extendDraft(first, { key: "a", index: 3, text: "rose" }).text).toBe("Sales  … rose");
  expect(extendDraft(first, { key: "b", index: 0, text: "Again" }).text).toBe("Again");
});
