import { guardsIn, isApproval, joins, mayBeSkipped, stepsNamed } from "./guards";
import { needsOf, newStep } from "./steps";
import type { Step } from "./values";

// A step runs when its own conditions hold and none of the steps that it needs was skipped. A step that joins needs only
// one of them to have run. So every condition before a step guards it, and removing or moving a step must keep those guards.

/** The step without its links to the step `key`. Its variables are left as they are. */
function detached(step: Step, key: string): Step {
  const keep = (named: string | null) => (named === key ? null : named);
  const after = (step.after ?? []).filter((named) => named !== key);
  return { ...step, after, when: keep(step.when), unless: keep(step.unless), inside: keep(step.inside) };
}

/** The step, now also waiting for all that `removed` waited for. It takes over the conditions of `removed` where it has none. */
function inheriting(step: Step, removed: Step): Step {
  const when = step.when ?? removed.when;
  const unless = step.unless ?? removed.unless;
  const after = [...new Set([...(step.after ?? []), ...needsOf(removed)])].filter(
    (key) => key !== when && key !== unless,
  );
  return { ...step, after, when, unless };
}

/**
 * Rewires a detached step so that it runs in exactly the cases in which it ran after `removed`.
 * Undefined when that cannot be expressed, since a step has only one `when`, one `unless` and one `join`.
 */
function takingOver(step: Step, removed: Step, steps: Step[]): Step | undefined {
  const result = inheriting(step, removed);
  const needsOthers = needsOf(step).some((key) => key !== removed.key);
  if (!needsOthers) return { ...result, join: removed.join };

  if (!mayBeSkipped(removed, steps)) {
    // A step that joins always ran because `removed` did, so it still needs some step that always runs.
    const stillAlwaysReached = needsOf(removed).length > 0 || !mayBeSkipped(step, steps);
    if (!step.join || stillAlwaysReached) return result;
  }

  if (step.join) {
    const onlyPassedOn = needsOf(removed).length === 1 && !removed.when && !removed.unless;
    return onlyPassedOn ? result : undefined;
  }

  if (removed.when && result.when !== removed.when) return undefined;
  if (removed.unless && result.unless !== removed.unless) return undefined;
  const contradictsItself = result.when !== null && result.when === result.unless;
  if (contradictsItself || joins(removed)) return undefined;
  return result;
}

const alwaysTrue = "true";

/** A gate is a condition that is always true. It does nothing, and is reached in the same cases as `removed`. */
function gateFor(removed: Step, steps: Step[]): Step {
  const gate = { ...newStep("condition", steps), action: { condition: { expression: alwaysTrue } } };
  return { ...inheriting(gate, removed), join: removed.join, inside: removed.inside };
}

/**
 * Removes a step. The steps that needed it still run only when it would have, and after all that it waited for.
 * Where their own settings cannot express that, a `gate` takes its place. Variables that read it are not changed.
 */
export function removeStep(steps: Step[], removed: Step): { steps: Step[]; gate?: Step } {
  const gate = gateFor(removed, steps);
  const isGate = removed.action.condition?.expression === alwaysTrue;
  const guards = guardsIn(steps);
  // When a loop is removed, what followed it follows its steps instead. Steps on a branch of their own are left out,
  // since the follower would be skipped along with them.
  const branchesOf = (step: Step) => guards.get(step.key)?.filter((guard) => !isApproval(guard)).length;
  const body = steps.filter((step) => step.inside === removed.key && branchesOf(step) === branchesOf(removed));
  let gated = false;

  function rewired(old: Step): Step {
    if (old === removed || (!needsOf(old).includes(removed.key) && old.inside !== removed.key)) return old;
    const step = detached(old, removed.key);
    let successor = takingOver(step, removed, steps);
    if (!successor && isGate) successor = inheriting(step, removed);
    if (!successor) {
      gated = true;
      successor = { ...step, after: [...(step.after ?? []), gate.key] };
    }
    if (old.inside === removed.key) return successor;
    return { ...successor, after: [...(successor.after ?? []), ...body.map(({ key }) => key)] };
  }

  const all = steps.map(rewired);
  if (!gated) return { steps: all.filter((step) => step !== removed) };
  return { steps: all.map((step) => (step === removed ? gate : step)), gate };
}

/** Moves a step into a for-each step, or out of one. A step that leaves keeps the guards of its loop. */
export function moveStep(step: Step, inside: string | null, steps: Step[]): Step {
  const [loop] = stepsNamed([step.inside], steps);
  if (!loop || inside === loop.key) return { ...step, inside };
  const left = detached(step, loop.key);
  const successor = left.join ? undefined : takingOver(left, loop, steps);
  if (successor) return { ...successor, inside };
  return { ...left, after: [...(left.after ?? []), loop.key], inside };
}
