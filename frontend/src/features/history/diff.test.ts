import { expect, test } from "vitest";
import { comparable, compare } from "./diff";

const show = (before: string, after: string) =>
  compare(before, after)?.map(
    ({ kind, spans }) => `${kind}:${spans.map(({ text, changed }) => (changed ? `[${text}]` : text)).join("")}`,
  );

test("a changed line has its changed words marked", () => {
  expect(show("Report\n2 disks full", "Report\n3 disks full\nAct now")).toEqual([
    "same:Report",
    "removed:[2] disks full",
    "added:[3] disks full",
    "added:Act now",
  ]);
});

test("unchanged lines far from a change are a gap", () => {
  expect(show("1\n2\n3\n4\n5\n6", "1\n2\n3\n4\n5\n6\n7")).toEqual(["gap:", "same:4", "same:5", "same:6", "added:7"]);
});

test("line endings and a last newline are no change", () => {
  expect(show("a\r\nb\r\n", "a\nb")).toEqual([]);
});

test("the order of keys is no change, that of a list is", () => {
  const text = (data: unknown) => comparable({ result: "ignored", data });
  expect(text({ a: 1, b: { c: 2, d: 3 } })).toBe(text({ b: { d: 3, c: 2 }, a: 1 }));
  expect(text([1, 2])).not.toBe(text([2, 1]));
  expect(comparable({ result: "plain", data: null })).toBe("plain");
});
