import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { EffortSelect } from "@/features/providers/EffortSelect";
import type { ScheduleProps } from "@/features/schedules/types";

const InForce = graphql(
  `query EffortInForce($id: ID!) { schedule(id: $id) { id problems { kind } effort effortInForce { level source offered } } }`,
);
const SetEffort = graphql(`
  mutation SetEffort($id: ID!, $effort: Effort!) { updateSchedule(id: $id, input: { effort: $effort }) { id } }
`);

/** The level that the next run uses and where it comes from. A change is saved at once. */
export default function EffortInForce({ schedule: { id, canEdit } }: ScheduleProps) {
  const { t } = useTranslation(["agents", "providers"]);
  const stored = useQuery({ query: InForce, variables: { id } })[0].data?.schedule;
  const save = useAction(SetEffort, { mayStopSchedules: true, success: t("saved") });
  if (!stored?.effortInForce?.offered.length || stored.problems.length > 0) return null;
  const { level, source, offered } = stored.effortInForce;
  return (
    <EffortSelect
      description={
        level === "AUTO" ? t("effort.unset") : t(`effort.from.${source}`, { level: t(`providers:effort.${level}`) })
      }
      offered={offered}
      value={stored.effort}
      disabled={!canEdit}
      onChange={(effort) => save.run({ id, effort })}
    />
  );
}
