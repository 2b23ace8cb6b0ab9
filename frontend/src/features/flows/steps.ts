import { parametersIn } from "@/features/parameters/useSamples";
import { type Kind, kindOf, type Step } from "./values";

const blank: { [K in Kind]-?: { key: string; action: NonNullable<Step["action"][K]> } } = {
  sql: { key: "query", action: { databaseId: "", query: "" } },
  chart: { key: "chart", action: { step: "", kind: "BAR", title: "", columns: [] } },
  model: { key: "answer", action: { modelId: "", prompt: "" } },
  agent: { key: "agent", action: { agentId: "", prompt: "" } },
  http: { key: "request", action: { method: "GET", url: "", headers: [], body: "" } },
  script: { key: "script", action: { scriptId: "", poolId: null, schedulerUserId: null, inputs: [] } },
  condition: { key: "check", action: { expression: "" } },
  forEach: { key: "each", action: { items: "" } },
  approval: { key: "approval", action: { message: "" } },
};

/** A new step that follows `before`. After a condition it is on the true branch, and after a for-each step it is inside the loop. */
export function newStep(kind: Kind, steps: Step[], before?: Step): Step {
  const { key: stem, action } = blank[kind];
  let key = stem;
  for (let n = 2; steps.some((step) => step.key === key); n++) key = `${stem}_${n}`;
  const step: Step = {
    key,
    after: [],
    when: null,
    unless: null,
    join: false,
    inside: null,
    continueOnError: null,
    retries: null,
    retryDelay: null,
    action: { [kind]: structuredClone(action) },
  };
  if (!before) return step;
  if (step.action.chart && before.action.sql) step.action.chart.step = before.key;
  if (kind === "forEach" && before.inside) return { ...step, after: [before.inside] };
  if (before.action.forEach && kind !== "forEach") return { ...step, inside: before.key };
  if (before.action.condition) return { ...step, when: before.key, inside: before.inside };
  return { ...step, after: [before.key], inside: before.inside };
}

/** Matches the key in `{{steps.key}}`. */
const inTemplate = /(?<=\{\{\s*steps[.[])\w+/g;
/** Matches the key in `steps.key`, `steps?.key` and `steps["key"]`. */
const inExpression = /(?<=(?<![\w.])steps(?:\??\.|\[\s*["']))\w+/g;

function referencePattern(step: Step) {
  return step.action.condition || step.action.forEach ? inExpression : inTemplate;
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** The names of the parameters that a flow reads. */
export function parametersOf(steps: Step[], result: string): string[] {
  const expressions = steps.flatMap(({ action }) => textsIn([action.condition, action.forEach]));
  return parametersIn([...textsIn(steps), result], expressions);
}

/** The keys of the steps that this one names or refers to. */
export function needsOf(step: Step): string[] {
  const referred = textsIn(step.action).flatMap((text) => text.match(referencePattern(step)) ?? []);
  const named = [...(step.after ?? []), step.when, step.unless, step.action.chart?.step || null];
  const keys = [...named, ...referred].filter((key) => key !== null);
  return [...new Set(keys)];
}

/** All that decides which steps run, and after which, apart from what the conditions ask. */
export function wiringOf(steps: Step[]) {
  return steps.map((step) => {
    const { key, when, unless, join, inside } = step;
    return { key, kind: kindOf(step), needs: needsOf(step).sort(), when, unless, join, inside };
  });
}

/** The steps whose output this one may read or wait for: none that would make a cycle, none inside another loop. */
export function candidatesFor(step: Step, steps: Step[]): Step[] {
  // This step and all that come after it. The loop also visits what is added to the set on the way.
  const later = new Set([step.key]);
  for (const key of later) {
    for (const other of steps) {
      if (needsOf(other).includes(key) || (other.inside === key && key !== step.inside)) later.add(other.key);
      if (other.key === key && other.inside) later.add(other.inside);
    }
  }
  return steps.filter((other) => !later.has(other.key) && (!other.inside || other.inside === step.inside));
}

/** The variable for a step's main output. */
export function outputOf(step: Step): string {
  const kind = kindOf(step);
  if (kind === "sql") return `steps.${step.key}.rows`;
  if (kind === "http") return `steps.${step.key}.body`;
  return `steps.${step.key}`;
}

export function renameInTemplate(template: string, from: string, to: string): string {
  return template.replace(inTemplate, (key) => (key === from ? to : key));
}

/** Gives a step another key, in every place that names it. */
export function renameStep(steps: Step[], from: string, to: string): Step[] {
  const swap = <Key extends string | null>(key: Key) => (key === from ? to : key);
  return steps.map((step) => ({
    ...step,
    key: swap(step.key),
    after: step.after?.map(swap) ?? [],
    when: swap(step.when),
    unless: swap(step.unless),
    inside: swap(step.inside),
    action: JSON.parse(JSON.stringify(step.action), (name, value) => {
      if (typeof value !== "string") return value;
      return name === "step" ? swap(value) : value.replace(referencePattern(step), swap);
    }),
  }));
}
