import { expect, test } from "vitest";
import { freedBy } from "./guards";
import { moveStep, removeStep } from "./rewire";
import { needsOf, newStep } from "./steps";
import type { Kind, Step } from "./values";

const step = (kind: Kind, key: string, more: Partial<Step> = {}): Step => ({ ...newStep(kind, []), key, ...more });
const [a, b] = [step("condition", "a"), step("condition", "b")];

/** The keys of the steps that run when these conditions are true, by the server's rule. */
function running(steps: Step[], truths: string[]): string[] {
  const ran: string[] = [];
  const holds = (key: string | null, wanted: boolean) => !key || (ran.includes(key) && truths.includes(key) === wanted);
  for (const one of steps) {
    const needs = needsOf(one);
    const needsRan = needs.filter((key) => ran.includes(key)).length;
    const reached = needsRan === needs.length || (one.join && needsRan > 0);
    if (reached && holds(one.when, true) && holds(one.unless, false)) ran.push(one.key);
  }
  return ran;
}

test("in every arrangement, the next step runs in just the cases in which it did", () => {
  const [x, y] = [step("sql", "x", { when: "a" }), step("sql", "y", { unless: "b" })];
  const settings = (before: string[][]) =>
    before.flatMap((after) =>
      [null, "a", "b"].flatMap((when) =>
        [null, "a", "b"]
          .filter((unless) => !unless || unless !== when)
          .flatMap((unless) => [false, true].map((join) => ({ after, when, unless, join }))),
      ),
    );
  const changed: object[] = [];
  for (const ofGone of settings([[], ["x"], ["x", "y"]])) {
    for (const ofPost of settings([["gone"], ["gone", "y"]])) {
      const gone = step("model", "gone", ofGone);
      const before = [a, b, x, y, gone, step("http", "post", ofPost)];
      const after = removeStep(before, gone).steps;
      for (const truths of [[], ["a"], ["b"], ["a", "b"]]) {
        const posts = (steps: Step[]) => running(steps, truths).includes("post");
        if (posts(after) !== posts(before)) changed.push({ ofGone, ofPost, truths });
      }
    }
  }
  expect(changed).toEqual([]);
});

test("a step with a condition of its own keeps the other through a gate, and removing that is a question", () => {
  const gone = step("model", "gone", { when: "a" });
  const before = [a, b, gone, step("http", "post", { after: ["gone"], when: "b" })];
  const { steps, gate = gone } = removeStep(before, gone);
  expect(gate).toMatchObject({ key: "check", when: "a" });
  expect(steps.at(-1)).toMatchObject({ after: ["check"], when: "b" });
  expect(freedBy(before, steps).steps).toEqual([]);
  expect(freedBy(steps, removeStep(steps, gate).steps)).toEqual({ steps: ["post"], from: ["a"] });
});

test("removing a step joins its neighbours", () => {
  const middle = step("model", "middle", { after: ["first"] });
  const { steps } = removeStep([step("sql", "first"), middle, step("http", "last", { after: ["middle"] })], middle);
  expect(steps[1]?.after).toEqual(["first"]);
});

test("removing a condition or an approval names all that it held back", () => {
  const approval = step("approval", "approval");
  const check = step("condition", "check", { after: ["approval"] });
  const all = [approval, check, step("model", "text", { when: "check" }), step("http", "post", { after: ["text"] })];
  const { steps } = removeStep(all, check);
  expect(steps[1]).toMatchObject({ after: ["approval"], when: null });
  expect(freedBy(all, steps)).toEqual({ steps: ["text", "post"], from: ["check"] });
  expect(freedBy(all, removeStep(all, approval).steps)).toEqual({
    steps: ["check", "text", "post"],
    from: ["approval"],
  });
});

test("a step keeps the condition of its loop when it leaves, or the loop goes", () => {
  const loop = step("forEach", "loop", { when: "a" });
  const ask = step("approval", "ask", { inside: "loop" });
  const post = step("http", "post", { inside: "loop" });
  const all = [a, loop, ask, post, step("http", "done", { after: ["loop"] })];
  expect(moveStep(post, null, all)).toMatchObject({ inside: null, when: "a" });
  expect(moveStep({ ...post, when: "b" }, null, all)).toMatchObject({ when: "b", after: ["loop"] });
  const { steps } = removeStep(all, loop);
  expect(steps.at(-1)?.after).toEqual(["ask", "post"]);
  expect(freedBy(all, steps)).toEqual({ steps: ["ask", "post"], from: ["loop"] });
});

test("removing a condition names each step that it lets run, also one that joins", () => {
  const ways: Partial<Step>[] = [{}, { when: "a" }, { unless: "a" }, { when: "b" }, { after: ["a"] }];
  const unnamed: object[] = [];
  for (const ofB of ways.filter(({ when }) => when !== "b")) {
    for (const [ofX, ofY, ofPost] of ways.flatMap((x) => ways.flatMap((y) => ways.map((post) => [x, y, post])))) {
      for (const after of [["a"], ["x"], ["x", "y"]]) {
        const post = step("http", "post", { ...ofPost, after, join: true });
        const last = step("http", "last", { after: ["post"] });
        const before = [a, { ...b, ...ofB }, step("sql", "x", ofX), step("sql", "y", ofY), post, last];
        const left = removeStep(before, a).steps;
        const named = freedBy(before, left).steps;
        for (const truths of [[], ["a"], ["b"], ["a", "b"]]) {
          const known = [...running(before, truths), ...named, "check"];
          const freed = running(left, truths).filter((key) => !known.includes(key));
          if (freed.length > 0) unnamed.push({ ofB, ofX, ofY, ofPost, after, truths, freed });
        }
      }
    }
  }
  expect(unnamed).toEqual([]);
});
