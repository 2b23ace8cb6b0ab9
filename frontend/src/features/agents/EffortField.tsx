import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useEffortInWords } from "@/features/agents/useEffortInWords";
import { EffortSelect } from "@/features/providers/EffortSelect";
import { clampEffort } from "@/features/providers/effort";
import type { EditorSectionProps } from "@/features/schedules/editorSection";

const OfferedQuery = graphql(`
  query OfferedEfforts($id: ID!) {
    model(id: $id) { efforts defaultEffort }
    agent(id: $id) { efforts enabled effort model { defaultEffort } }
  }
`);

/** The editor's field for effort. It is absent while the model offers no levels. */
export default function EffortField({ input: { target, effort }, onChange }: EditorSectionProps) {
  const { t } = useTranslation("agents");
  const id = target && ("modelId" in target ? target.modelId : "agentId" in target && target.agentId);
  const [{ data }] = useQuery({ query: OfferedQuery, variables: { id: id || "" }, pause: !id });
  const offered = (data?.model ?? data?.agent)?.efforts ?? [];
  const inWords = useEffortInWords();
  if (!id || offered.length === 0 || data?.agent?.enabled === false) return null;
  const own = data?.agent?.effort ?? "AUTO";
  const level = clampEffort(
    own === "AUTO" ? ((data?.model ?? data?.agent?.model)?.defaultEffort ?? "AUTO") : own,
    offered,
  );
  return (
    <EffortSelect
      description={t("effort.hint")}
      offered={offered}
      auto={level === "AUTO" ? undefined : inWords({ level, source: own === "AUTO" ? "MODEL" : "AGENT" })}
      value={effort ?? "AUTO"}
      onChange={(effort) => onChange({ effort })}
    />
  );
}
