import { graphql, type ResultOf } from "@/api/graphql";
import { outputOf } from "./steps";
import type { Step } from "./values";

export const TryFlow = graphql(`
  mutation TryFlow($input: TryFlowInput!) {
    tryFlow(input: $input) { result problem steps { key status output svg message fields } }
  }
`);

export type Trial = ResultOf<typeof TryFlow>["tryFlow"];
export type StepTrial = Trial["steps"][number];

export function trialOf(key: string | null, trial?: Trial): StepTrial | undefined {
  return trial?.steps.find((tried) => tried.key === key);
}

/** The variables for a step's output: its main one, and the fields that the last try found. */
export function variablesOf(step: Step, trial?: Trial): string[] {
  // A for-each step's fields are those of its items, which only the steps inside it can read.
  const fields = step.action.forEach ? [] : (trialOf(step.key, trial)?.fields ?? []);
  return [...new Set([outputOf(step), ...fields])];
}
