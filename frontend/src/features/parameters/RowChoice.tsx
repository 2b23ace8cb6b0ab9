import { Select } from "@mantine/core";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { choicesOf, type Values } from "./values";

const Audience = graphql(`
  query AudienceToRun($id: ID!) {
    schedule(id: $id) { id timeZone parameters audienceRows audienceQuery audienceDatabaseId }
  }
`);

const QueriedRows = graphql(`
  query RowsToRun($audience: FlowSqlActionInput!, $parameters: JSON, $timeZone: String!) {
    previewAudience(audience: $audience, parameters: $parameters, timeZone: $timeZone)
  }
`);

const shownChoices = 100;

/** The rows of a schedule's audience. A query runs as the viewer, who may not be allowed to read its database. */
function useRows(scheduleId: string) {
  const [stored] = useQuery({ query: Audience, variables: { id: scheduleId } });
  const schedule = stored.data?.schedule;
  const [queried] = useQuery({
    query: QueriedRows,
    pause: !schedule?.audienceQuery,
    variables: {
      audience: { databaseId: schedule?.audienceDatabaseId ?? "", query: schedule?.audienceQuery ?? "" },
      parameters: schedule?.parameters,
      timeZone: schedule?.timeZone ?? "UTC",
    },
  });
  const rows = (schedule?.audienceRows ?? queried.data?.previewAudience) as Values[] | undefined;
  return { rows, failed: Boolean(stored.error ?? queried.error) };
}

interface RowChoiceProps {
  scheduleId: string;
  /** Gets a column with its value, or no values for all rows. */
  onChange(chosen: Values): void;
}

/** Chooses the rows of an audience that one run is for. */
export function RowChoice({ scheduleId, onChange }: RowChoiceProps) {
  const { t } = useTranslation("reports");
  const { rows, failed } = useRows(scheduleId);
  const choices = useMemo(() => choicesOf(rows ?? []), [rows]);
  const [label, setLabel] = useState<string | null>(null);
  const chosen = label ? choices.get(label) : undefined;

  function choose(next: string | null) {
    setLabel(next);
    onChange((next && choices.get(next)?.values) || {});
  }

  return (
    <Select
      label={t("choice.label")}
      description={rows && t("choice.reports", { count: chosen?.rows ?? rows.length })}
      placeholder={t("choice.all")}
      error={failed && t("choice.unreadable")}
      data={[...choices.keys()]}
      limit={shownChoices}
      searchable
      allowDeselect
      clearable
      clearButtonProps={{ "aria-label": t("choice.all") }}
      value={label}
      onChange={choose}
    />
  );
}
