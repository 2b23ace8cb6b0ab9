import { expect, test } from "vitest";
import { layOut } from "./layout";
import { candidatesFor, needsOf, newStep, renameStep } from "./steps";
import type { Step } from "./values";

function step(key: string, action: Step["action"], more: Partial<Step> = {}): Step {
  return { ...newStep("sql", []), key, action, ...more };
}
const ask = (key: string, prompt: string, more?: Partial<Step>) => step(key, { model: { modelId: "m", prompt } }, more);

const sales = step("sales", { sql: { databaseId: "d", query: "SELECT 1" } });
const any = step("any", { condition: { expression: "true &&\nsteps.sales.count > 0" } });
const each = step("each", { forEach: { items: "steps.sales.rows" } }, { when: "any" });
const note = ask("note", "{{item}}", { inside: "each" });
const report = ask("report", "Next steps.sales: {{ steps.each }} {{steps.sales_old}}");
const all = [sales, any, each, note, report];

test("a step needs what it names, and what its variables read", () => {
  expect(needsOf(any)).toEqual(["sales"]);
  expect(needsOf(each)).toEqual(["any", "sales"]);
  expect(needsOf(step("c", { condition: { expression: "true &&\tsteps.a && steps['b']" } }))).toEqual(["a", "b"]);
  expect(needsOf(report)).toEqual(["each", "sales_old"]);
});

test("renaming follows variables and leaves prose alone", () => {
  const renamed = renameStep(all, "sales", "orders");
  expect(renamed[0]?.key).toBe("orders");
  expect(renamed[2]?.action.forEach?.items).toBe("steps.orders.rows");
  expect(renamed[4]).toEqual(report);
  expect(renameStep(all, "each", "loop")[3]?.inside).toBe("loop");
});

test("no step is offered that would close a cycle", () => {
  const keys = (of: Step) => candidatesFor(of, all).map(({ key }) => key);
  expect(keys(sales)).toEqual([]);
  expect(keys(note)).toEqual(["sales", "any"]);
  expect(keys(report)).toEqual(["sales", "any", "each"]);
});

test("a new step follows the chosen one", () => {
  expect(newStep("model", all, any)).toMatchObject({ key: "answer", when: "any" });
  expect(newStep("model", all, each)).toMatchObject({ inside: "each", after: [] });
  expect(newStep("forEach", all, note)).toMatchObject({ key: "each_2", inside: null, after: ["each"] });
});

test("the graph leaves a loop from its last step, and draws no edge that another path implies", () => {
  const { links, frames } = layOut(all.map((one) => ({ ...one, needs: needsOf(one) })));
  expect(links.map(({ from, to, label }) => [from, to, label])).toEqual([
    [0, 1, undefined],
    [1, 2, "true"],
    [2, 3, "item"],
    [3, 4, undefined],
  ]);
  expect(frames).toHaveLength(1);
});
