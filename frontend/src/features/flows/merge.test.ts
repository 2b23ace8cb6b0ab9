import { expect, test } from "vitest";
import { fieldsIn } from "@/lib/changes";
import type { Change } from "@/lib/merge";
import { merge } from "@/lib/merge";
import { newStep, wiringOf } from "./steps";
import type { Kind, Step } from "./values";

const told = (changes: Change[]) =>
  changes.map(({ path, kind, lost }) => `${fieldsIn(path).join(".")} ${kind}${lost ? ", lost" : ""}`);

const step = (kind: Kind, key: string, ...after: string[]): Step => ({ ...newStep(kind, []), key, after });
const [first, mid, send] = [step("sql", "first"), step("model", "mid", "first"), step("http", "send", "mid")];
const approved = [first, step("approval", "ask", "first"), { ...mid, after: ["ask"] }, send];

function mergeSteps(mine: Step[], theirs: Step[]) {
  const { merged, changes } = merge(
    { steps: [first, mid, send] },
    { steps: mine },
    { steps: theirs },
    { steps: wiringOf },
  );
  return { steps: merged.steps, changes: told(changes) };
}

test("their new approval keeps its place and its hold on a step that I edited", () => {
  const edited = [first, { ...mid, retries: 3 }, send];
  const joined = [first, approved[1], { ...approved[2], retries: 3 }, send];
  expect(mergeSteps(edited, approved)).toEqual({
    steps: joined,
    changes: ["steps added", "steps.after added", "steps.after removed"],
  });
  expect(mergeSteps(approved, edited).steps).toEqual(joined);
});

test("two wirings of a flow are never mixed", () => {
  const shortened = [first, { ...send, after: ["first"] }];
  expect(mergeSteps(shortened, approved)).toEqual({
    steps: shortened,
    changes: ["steps added, lost", "steps.after added, lost", "steps.after removed, lost"],
  });
  expect(mergeSteps(approved, shortened).steps).toEqual(approved);
  // The step that I edited would come back with nothing that waits for it.
  const edited = [first, { ...mid, retries: 3 }, send];
  expect(mergeSteps(edited, shortened).steps).toEqual(edited);
});
