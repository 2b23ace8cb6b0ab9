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
  const id = modelOrAgentOf(target);
  const [{ data }] = useQuery({ query: OfferedQuery, variables: { id }, pause: !id });
  const offered = (data?.model ?? data?.agent)?.efforts ?? [];
  const inWords = useEffortInWords();
  if (!id || offered.length === 0 || data?.agent?.enabled === false) return null;

  // With Auto, the agent's own level applies, and without one the model's default.
  const agentLevel = data?.agent?.effort ?? "AUTO";
  const model = data?.model ?? data?.agent?.model;
  const modelLevel = model?.defaultEffort ?? "AUTO";
  const source = agentLevel === "AUTO" ? "MODEL" : "AGENT";
  const level = clampEffort(source === "MODEL" ? modelLevel : agentLevel, offered);
  return (
    <EffortSelect
      description={t("effort.hint")}
      offered={offered}
      auto={level === "AUTO" ? undefined : inWords({ level, source })}
      value={effort ?? "AUTO"}
      onChange={(effort) => onChange({ effort })}
    />
  );
}

/** The id of the model or the agent; empty for any other target. */
function modelOrAgentOf(target: EditorSectionProps["input"]["target"]): string {
  if (!target) return "";
  if ("modelId" in target) return target.modelId;
  if ("agentId" in target) return target.agentId;
  return "";
}
