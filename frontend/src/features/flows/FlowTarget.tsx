import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { TargetChoice } from "@/features/targets/TargetChoice";
import type { TargetFormProps } from "@/features/targets/types";

const Choices = graphql(`query FlowChoices { flows { id name } }`);

export default function FlowTarget({ value, onChange, errors }: TargetFormProps) {
  const [{ data }] = useQuery({ query: Choices });
  return (
    <TargetChoice
      subject="flows"
      options={data?.flows}
      value={value && "flowId" in value ? value.flowId : null}
      onChange={(flowId) => onChange(flowId ? { flowId } : null)}
      errors={errors}
    />
  );
}
