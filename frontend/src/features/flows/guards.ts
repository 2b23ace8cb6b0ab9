import { needsOf } from "./steps";
import type { Step } from "./values";

/** Whether the step runs as soon as one of the steps that it needs has run. */
export function joins(step: Step): boolean {
  return Boolean(step.join) && needsOf(step).length > 1;
}

export function stepsNamed(keys: (string | null)[], steps: Step[]) {
  return steps.filter(({ key }) => keys.includes(key));
}

/** A condition that must be true or false, or an approval that must be given, before a step runs. It ends in that step's key. */
type Guard = `${"when" | "unless" | "approval"} ${string}`;

export const isApproval = (guard: Guard) => guard.startsWith("approval ");

/** The guards of each step, by its key. */
export function guardsIn(steps: Step[]): Map<string, Guard[]> {
  const known = new Map<string, Guard[]>();

  function guardsOf(step: Step): Guard[] {
    const found = known.get(step.key);
    if (found) return found;
    // This ends a cycle, which a flow may have while it is edited.
    known.set(step.key, []);
    const before = stepsNamed(needsOf(step), steps).map(passedOn);
    // A step that joins is guarded by the approvals before it, and by the conditions that all its paths share.
    const holds = (guard: Guard) => !joins(step) || isApproval(guard) || before.every((one) => one.includes(guard));
    // Even a step that joins runs only if its loop and its own conditions ran.
    const required = stepsNamed([step.inside, step.when, step.unless], steps);
    const guards = [...before.flat().filter(holds), ...required.flatMap(guardsOf)];
    if (step.when) guards.push(`when ${step.when}`);
    if (step.unless) guards.push(`unless ${step.unless}`);
    known.set(step.key, [...new Set(guards)]);
    return guards;
  }

  /** What holds back the steps that need this one. */
  function passedOn(step: Step): Guard[] {
    const inBody = steps.filter(({ inside }) => inside === step.key && inside !== step.inside);
    const own: Guard[] = step.action.approval ? [`approval ${step.key}`] : [];
    return [...guardsOf(step), ...own, ...inBody.flatMap(passedOn).filter(isApproval)];
  }

  for (const step of steps) guardsOf(step);
  return known;
}

/** The steps that a change frees from a condition, an approval or a loop, and the keys of what held them back. */
export function freedBy(before: Step[], after: Step[]): { steps: string[]; from: string[] } {
  const oldGuards = guardsIn(before);
  const newGuards = guardsIn(after);
  const freed = new Set<string>();
  const from = new Set<string>();
  for (const { key, inside } of before.filter((step) => newGuards.has(step.key))) {
    const lost = (oldGuards.get(key) ?? []).filter((guard) => !newGuards.get(key)?.includes(guard));
    const holders = lost.map((guard) => guard.slice(guard.indexOf(" ") + 1));
    // A loop over no items runs none of its steps.
    if (inside && !newGuards.has(inside)) holders.push(inside);
    if (holders.length > 0) freed.add(key);
    for (const holder of holders) from.add(holder);
  }

  // The steps after a freed one can now run in more cases too. Their own guards need not show it, if they join.
  const behindBranch = (key: string) => stepsNamed([key], before).some((step) => mayBeSkipped(step, before));
  for (const key of freed) {
    if (!behindBranch(key)) continue;
    for (const step of after) {
      const alwaysReached = joins(step) && !needsOf(step).every(behindBranch);
      if ((needsOf(step).includes(key) && !alwaysReached) || step.inside === key) freed.add(step.key);
    }
  }
  return { steps: after.map(({ key }) => key).filter((key) => freed.has(key)), from: [...from] };
}

/** Whether the step, or any step before it, depends on a condition. */
export function mayBeSkipped(step: Step, steps: Step[]): boolean {
  const earlier = new Set([step]);
  for (const one of earlier) {
    if (one.when || one.unless) return true;
    for (const other of stepsNamed(needsOf(one), steps)) earlier.add(other);
  }
  return false;
}
