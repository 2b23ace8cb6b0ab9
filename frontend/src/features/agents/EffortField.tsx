import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { EffortSelect } from "@/features/providers/EffortSelect";
import type { EditorSectionProps } from "@/features/schedules/editor/types";

const OfferedQuery = graphql(`
  query OfferedEfforts($id: ID!) {
    model(id: $id) { efforts }
    agent(id: $id) { efforts }
  }
`);

/** The editor's field for effort. It is absent while the model offers no levels. */
export default function EffortField({ input: { target, effort }, onChange }: EditorSectionProps) {
  const { t } = useTranslation("agents");
  const id = target && ("modelId" in target ? target.modelId : "agentId" in target && target.agentId);
  const [{ data }] = useQuery({ query: OfferedQuery, variables: { id: id || "" }, pause: !id });
  const offered = (data?.model ?? data?.agent)?.efforts ?? [];
  if (!id || offered.length === 0) return null;
  return (
    <EffortSelect
      description={t("effort.hint")}
      offered={offered}
      value={effort ?? "AUTO"}
      onChange={(effort) => onChange({ effort })}
    />
  );
}
