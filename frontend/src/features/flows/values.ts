import type { UseFormReturnType } from "@mantine/form";
import { type FragmentOf, graphql, type Schema } from "@/api/graphql";
import { withoutEmptyHeaders } from "@/features/http/request";

export const FlowFields = graphql(`
  fragment FlowFields on Flow {
    id revision name description result canEdit
    steps {
      key after when unless join inside continueOnError retries retryDelay
      action {
        model { modelId prompt }
        agent { agentId prompt }
        sql { databaseId query }
        http { method url body headers { name value secret } }
        chart { step kind title columns }
        condition { expression }
        forEach { items }
        approval { message }
        script { scriptId poolId schedulerUserId inputs { name value } }
      }
    }
  }
`);

export const FlowQuery = graphql(`query Flow($id: ID!) { flow(id: $id) { ...FlowFields } }`, [FlowFields]);

export type Flow = FragmentOf<typeof FlowFields>;
type StoredStep = Flow["steps"][number];

/** A step as the form holds it: like the input, with exactly one action set. */
export interface Step extends Omit<StoredStep, "action"> {
  action: Partial<StoredStep["action"]>;
}
export type Kind = keyof Step["action"];

export interface FlowValues {
  name: string;
  description: string;
  result: string;
  steps: Step[];
}
export type FlowForm = UseFormReturnType<FlowValues>;

export function valuesOf(flow?: Flow): FlowValues {
  const steps = (flow?.steps ?? []).map((step) => ({
    ...step,
    action: Object.fromEntries(Object.entries(step.action).filter(([, action]) => action)),
  }));
  return { name: flow?.name ?? "", description: flow?.description ?? "", result: flow?.result ?? "", steps };
}

export function inputOf(values: FlowValues) {
  const steps = values.steps.map((step) => {
    const { http } = step.action;
    return http ? { ...step, action: { http: withoutEmptyHeaders(http) } } : step;
  });
  return { ...values, steps: steps as Schema<"FlowStepInput">[] };
}

export function kindOf(step: Step): Kind {
  return Object.keys(step.action)[0] as Kind;
}

export interface ActionProps {
  form: FlowForm;
  /** Where the action is in the form, such as `steps.2.action.sql`. */
  path: string;
  step: Step;
  variables: string[];
}
