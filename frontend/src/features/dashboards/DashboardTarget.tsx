import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { TargetChoice } from "@/features/targets/TargetChoice";
import type { TargetFormProps } from "@/features/targets/types";

const Choices = graphql(`query DashboardChoices { dashboards { id name } }`);

export default function DashboardTarget({ value, onChange, errors }: TargetFormProps) {
  const [{ data }] = useQuery({ query: Choices });
  return (
    <TargetChoice
      subject="dashboards"
      options={data?.dashboards}
      value={value && "dashboardId" in value ? value.dashboardId : null}
      onChange={(dashboardId) => onChange(dashboardId ? { dashboardId } : null)}
      errors={errors}
    />
  );
}
