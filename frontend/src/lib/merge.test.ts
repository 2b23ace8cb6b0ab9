import { expect, test } from "vitest";
import { merge } from "./merge";

test("what they revoked stays revoked, whatever else I change in the same list or map", () => {
  const base = { groupIds: ["finance", "sales"], permissions: { scripts: "WRITE", agents: "READ" } };
  const mine = { groupIds: ["finance", "sales", "ops"], permissions: { scripts: "WRITE", agents: "WRITE" } };
  const theirs = { groupIds: ["sales"], permissions: { scripts: "NONE", agents: "READ" } };
  const { merged, changes } = merge(base, mine, theirs);
  expect(merged).toEqual({ groupIds: ["sales", "ops"], permissions: { scripts: "NONE", agents: "WRITE" } });
  expect(changes).toEqual([
    { path: [{ field: "groupIds" }, { item: "finance" }], kind: "removed", value: undefined, lost: false },
    { path: [{ field: "permissions" }, { field: "scripts" }], kind: "changed", value: "NONE", lost: false },
  ]);
});

const post = { key: "post", after: ["query"], action: { http: { method: "POST", url: "https://a.example" } } };
const query = { key: "query", after: [], action: { sql: { query: "SELECT 1" } } };
const approval = { key: "approval", after: ["query"], action: { approval: { message: "Send?" } } };

test("their new step keeps its place and its hold on a step that I edited, or renamed", () => {
  const theirs = [query, approval, { ...post, after: ["approval"] }];
  for (const edit of [{ key: "send" }, { action: { http: { method: "POST", url: "https://b.example" } } }]) {
    const { merged, changes } = merge<object[]>([query, post], [query, { ...post, ...edit }], theirs);
    expect(merged).toEqual([query, approval, { ...post, ...edit, after: ["approval"] }]);
    expect(changes.some(({ lost }) => lost)).toBe(false);
  }
});

test("a secret that one removed is not taken for the one that they added", () => {
  const secret = (name: string, value = "") => ({ key: name, name, value, stored: true });
  const { merged, changes } = merge([secret("A")], [secret("A", "new")], [secret("B")]);
  expect(merged).toEqual([secret("B"), secret("A", "new")]);
  expect(changes.map(({ kind, lost }) => [kind, lost])).toEqual([
    ["added", false],
    ["removed", true],
  ]);
});

test("where both changed the same thing mine stands, and theirs is named as lost", () => {
  const { merged, changes } = merge({ name: "A", note: "" }, { name: "B", note: "x" }, { name: "C", note: "x" });
  expect(merged).toEqual({ name: "B", note: "x" });
  expect(changes.filter(({ lost }) => lost)).toMatchObject([{ path: [{ field: "name" }], value: "C" }]);
});

test("two kinds of target are not mixed", () => {
  const sides = [{ agentId: "a" }, { flowId: "f" }, { modelId: "m" }].map((target) => ({ target }));
  const { merged, changes } = merge(sides[0], sides[1], sides[2]);
  expect(merged).toEqual({ target: { flowId: "f" } });
  expect(changes).toMatchObject([{ lost: true }]);
});

test("maps that were empty, and items with no name, are joined too", () => {
  expect(merge<object>({ parameters: null }, { parameters: { a: 1 } }, { parameters: { b: 2 } }).merged).toEqual({
    parameters: { a: 1, b: 2 },
  });
  const panel = (title: string, more = {}) => ({ title, kind: "TABLE", query: `SELECT '${title}'`, ...more });
  const { merged } = merge(
    [panel("A"), panel("B")],
    [panel("B"), panel("A", { title: "First" })],
    [panel("A", { wide: true }), panel("B"), panel("C")],
  );
  expect(merged).toEqual([panel("B"), panel("C"), panel("A", { title: "First", wide: true })]);
});

test("an edit by one side alone comes through as it is", () => {
  const lists = [[], ["a"], ["b", "a"], ["a", "b", "c"], ["c", "a", "d"], ["a", "a"]];
  for (const base of lists) {
    for (const edited of lists) {
      expect(merge(base, base, edited).merged).toEqual(edited);
      expect(merge(base, edited, base).merged).toEqual(edited);
    }
  }
});
