import { needsOf, newStep } from "./steps";
import type { Step } from "./values";

// A step runs when its own branch is taken and no step that it needs was skipped; one that joins, when any of those ran.
// So a step is held back by all that lies before it, and taking one step out of the way must not set the next ones free.

const joins = (step: Step) => Boolean(step.join) && needsOf(step).length > 1;

function stepsNamed(keys: (string | null)[], steps: Step[]) {
  return steps.filter(({ key }) => keys.includes(key));
}

/** A branch that must be taken, or an approval that must be given, before a step runs. */
type Guard = `${"when" | "unless" | "approval"} ${string}`;

const isApproval = (guard: Guard) => guard.startsWith("approval ");

/** The guards of each step, by its key. */
function guardsIn(steps: Step[]): Map<string, Guard[]> {
  const known = new Map<string, Guard[]>();

  function guardsOf(step: Step): Guard[] {
    const found = known.get(step.key);
    if (found) return found;
    // This ends a cycle, which a flow may have while it is edited.
    known.set(step.key, []);
    const before = stepsNamed(needsOf(step), steps).map(passedOn);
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
  const [was, is] = [guardsIn(before), guardsIn(after)];
  const freed = new Set<string>();
  const from = new Set<string>();
  for (const { key, inside } of before.filter((step) => is.has(step.key))) {
    const lost = (was.get(key) ?? []).filter((guard) => !is.get(key)?.includes(guard));
    const holders = lost.map((guard) => guard.slice(guard.indexOf(" ") + 1));
    // A loop over no items runs none of its steps.
    if (inside && !is.has(inside)) holders.push(inside);
    if (holders.length > 0) freed.add(key);
    for (const holder of holders) from.add(holder);
  }

  // A step that joins has only the guards that all its ways share, yet one way that is freed lets it run.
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

function mayBeSkipped(step: Step, steps: Step[]): boolean {
  const earlier = new Set([step]);
  for (const one of earlier) {
    if (one.when || one.unless) return true;
    for (const other of stepsNamed(needsOf(one), steps)) earlier.add(other);
  }
  return false;
}

/** A step that no longer names another, except in its variables. */
function detached(step: Step, key: string): Step {
  const keep = (named: string | null) => (named === key ? null : named);
  const after = (step.after ?? []).filter((named) => named !== key);
  return { ...step, after, when: keep(step.when), unless: keep(step.unless), inside: keep(step.inside) };
}

/** A step that also waits for all that `gone` waited for, and has its branch where it has none of its own. */
function inheriting(step: Step, gone: Step): Step {
  const when = step.when ?? gone.when;
  const unless = step.unless ?? gone.unless;
  const after = [...new Set([...(step.after ?? []), ...needsOf(gone)])].filter((key) => key !== when && key !== unless);
  return { ...step, after, when, unless };
}

/** A detached step, made to run in just the cases in which it ran behind `gone`. Undefined when one step cannot say that. */
function takingOver(step: Step, gone: Step, steps: Step[]): Step | undefined {
  const heir = inheriting(step, gone);
  const needsOthers = needsOf(step).some((key) => key !== gone.key);
  if (!needsOthers) return { ...heir, join: gone.join };
  const alwaysRan = !mayBeSkipped(gone, steps);
  if (alwaysRan && (!step.join || needsOf(gone).length > 0 || !mayBeSkipped(step, steps))) return heir;
  if (step.join) return needsOf(gone).length === 1 && !gone.when && !gone.unless ? heir : undefined;
  const hasItsBranch = (!gone.when || heir.when === gone.when) && (!gone.unless || heir.unless === gone.unless);
  const contradicts = heir.when !== null && heir.when === heir.unless;
  return hasItsBranch && !contradicts && !joins(gone) ? heir : undefined;
}

const alwaysTrue = "true";

/** A step that does nothing, in just the cases in which `gone` ran. */
function gateFor(gone: Step, steps: Step[]): Step {
  const gate = { ...newStep("condition", steps), action: { condition: { expression: alwaysTrue } } };
  return { ...inheriting(gate, gone), join: gone.join, inside: gone.inside };
}

/**
 * Takes a step out. Those that needed it still run only when it would have, and after all that it waited for.
 * Where they cannot say so themselves, a `gate` stays in its place. Variables that read it are left to be mended.
 */
export function removeStep(steps: Step[], gone: Step): { steps: Step[]; gate?: Step } {
  const gate = gateFor(gone, steps);
  const isGate = gone.action.condition?.expression === alwaysTrue;
  const guards = guardsIn(steps);
  // What followed a loop still follows its steps, but for those that would now take it along into a branch.
  const branchesOf = (step: Step) => guards.get(step.key)?.filter((guard) => !isApproval(guard)).length;
  const body = steps.filter((step) => step.inside === gone.key && branchesOf(step) === branchesOf(gone));
  let gated = false;

  function rewired(old: Step): Step {
    if (old === gone || (!needsOf(old).includes(gone.key) && old.inside !== gone.key)) return old;
    const step = detached(old, gone.key);
    let heir = takingOver(step, gone, steps);
    if (!heir && isGate) heir = inheriting(step, gone);
    if (!heir) {
      gated = true;
      heir = { ...step, after: [...(step.after ?? []), gate.key] };
    }
    if (old.inside === gone.key) return heir;
    return { ...heir, after: [...(heir.after ?? []), ...body.map(({ key }) => key)] };
  }

  const all = steps.map(rewired);
  if (!gated) return { steps: all.filter((step) => step !== gone) };
  return { steps: all.map((step) => (step === gone ? gate : step)), gate };
}

/** Moves a step into a for-each step, or out of one. One that leaves keeps what held its loop back. */
export function moveStep(step: Step, inside: string | null, steps: Step[]): Step {
  const [loop] = stepsNamed([step.inside], steps);
  if (!loop || inside === loop.key) return { ...step, inside };
  const left = detached(step, loop.key);
  const heir = left.join ? undefined : takingOver(left, loop, steps);
  return { ...(heir ?? { ...left, after: [...(left.after ?? []), loop.key] }), inside };
}
