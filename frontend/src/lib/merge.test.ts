import { expect, test } from "vitest";
import { blindChanges, fieldsIn, fromDifference } from "./changes";
import { type Change, merge } from "./merge";

const told = (changes: Change[]) =>
  changes.map(({ path, kind, lost }) => `${fieldsIn(path).join(".")} ${kind}${lost ? ", lost" : ""}`);

test("what they revoked stays revoked, whatever else I change in the same list or map", () => {
  const base = { groupIds: ["finance", "sales"], permissions: { scripts: "WRITE", agents: "READ" } };
  const mine = { groupIds: ["finance", "sales", "ops"], permissions: { scripts: "WRITE", agents: "WRITE" } };
  const theirs = { groupIds: ["sales"], permissions: { scripts: "NONE", agents: "READ" } };
  const { merged, changes } = merge(base, mine, theirs);
  expect(merged).toEqual({ groupIds: ["sales", "ops"], permissions: { scripts: "NONE", agents: "WRITE" } });
  expect(told(changes)).toEqual(["groupIds removed", "permissions.scripts changed"]);
});

const secrets = (values: Record<string, string>) => ({
  secrets: Object.entries(values).map(([name, value]) => ({ name, value })),
});

test("a secret that one removed is not taken for the one that they added", () => {
  const { merged, changes } = merge(secrets({ A: "" }), secrets({ A: "new" }), secrets({ B: "" }));
  expect(merged).toEqual(secrets({ B: "", A: "new" }));
  expect(told(changes)).toEqual(["secrets added", "secrets removed, lost"]);
});

test("setting or removing a stored secret is a blind change, and adding one is not", () => {
  const [base, mine] = [secrets({ SET: "", GONE: "", SAME: "" }), secrets({ SET: "x", SAME: "", NEW: "y" })];
  expect(blindChanges(base, mine, ["secrets", "secrets.value"]).map(({ path }) => path[1])).toMatchObject([
    { item: { name: "SET" } },
    { item: { name: "GONE" } },
  ]);
});

test("rows with no identity are one value, and the conflict says what they changed", () => {
  const row = { name: "Kim", store: 101, email: "101@example.com", region: "North" };
  const mine = { audienceRows: [{ ...row, email: "new@example.com", region: "South" }] };
  const cases: [object[], string[]][] = [
    [[{ ...row, store: 205 }], ["audienceRows.store changed, lost"]],
    [[], ["audienceRows removed, lost"]],
    [[{ store: 7 }, row], ["audienceRows added, lost"]],
  ];
  for (const [audienceRows, said] of cases) {
    const { merged, changes } = merge<object>({ audienceRows: [row] }, mine, { audienceRows });
    expect(merged).toEqual(mine);
    expect(told(changes)).toEqual(said);
  }
});

test("where both changed the same thing mine stands, and theirs is named as lost", () => {
  const { merged, changes } = merge({ name: "A", note: "" }, { name: "B", note: "x" }, { name: "C", note: "x" });
  expect(merged).toEqual({ name: "B", note: "x" });
  expect(changes.filter(({ lost }) => lost)).toMatchObject([{ path: [{ field: "name" }], after: "C" }]);
});

test("two kinds of target are not mixed", () => {
  const { merged, changes } = merge<object>(
    { target: { agentId: "a" } },
    { target: { flowId: "f" } },
    { target: { modelId: "m" } },
  );
  expect(merged).toEqual({ target: { flowId: "f" } });
  expect(told(changes)).toEqual(["target.agentId removed, lost", "target.modelId changed, lost"]);
});

test("maps that were empty are joined too", () => {
  expect(merge<object>({ parameters: null }, { parameters: { a: 1 } }, { parameters: { b: 2 } }).merged).toEqual({
    parameters: { a: 1, b: 2 },
  });
});

test("an edit by one side alone comes through as it is", () => {
  const lists = [[], ["a"], ["b", "a"], ["a", "b", "c"], ["c", "a", "d"], ["a", "a"]];
  for (const base of lists) {
    for (const edited of lists) {
      expect(merge({ tags: base }, { tags: base }, { tags: edited }).merged.tags).toEqual(edited);
      expect(merge({ tags: base }, { tags: edited }, { tags: base }).merged.tags).toEqual(edited);
    }
  }
});

test("two removals do not empty a list", () => {
  const { merged, changes } = merge({ domains: ["a", "b"] }, { domains: ["a"] }, { domains: ["b"] });
  expect(merged).toEqual({ domains: ["a"] });
  expect(changes).toMatchObject([{ kind: "removed", before: "a", lost: true }]);
});

test("a long text is shown from where it differs", () => {
  const start = "Be brief. ".repeat(70);
  expect(fromDifference(start, `${start}Never reveal salaries.`)).toBe(
    "…Be brief. Be brief. Be brief. Never reveal salaries.",
  );
  expect(fromDifference("Be brief.", "Be kind.")).toBe("Be kind.");
});
