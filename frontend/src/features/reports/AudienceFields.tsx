import { Box, Button, Group, Input, SegmentedControl, Stack, Table, Text, Textarea } from "@mantine/core";
import { useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type Schema } from "@/api/graphql";
import { DashboardPreview } from "@/features/dashboards/DashboardPreview";
import { QueryFields } from "@/features/databases/QueryFields";
import type { Values } from "@/features/parameters/values";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { errorUnder } from "@/lib/errors";
import { oneOf } from "@/lib/search";
import { QueryState } from "@/ui/QueryState";
import { monospaceInput } from "@/ui/styles";
import { readList, writeList } from "./audienceList";

const Preview = graphql(`
  query PreviewAudience($audience: FlowSqlActionInput!, $parameters: JSON, $timeZone: String!) {
    previewAudience(audience: $audience, parameters: $parameters, timeZone: $timeZone)
  }
`);

const modes = ["one", "list", "query"] as const;
const noQuery = { databaseId: "", query: "" };
const shownRows = 5;

type AudienceProps = EditorSectionProps & { values: Values };

function modeOf(query: string, rows: Values[]): (typeof modes)[number] {
  if (query) return "query";
  return rows.length > 0 ? "list" : "one";
}

export function AudienceFields(props: AudienceProps) {
  const { input, onChange, errors } = props;
  const { t } = useTranslation("reports");
  const rows = (input.audienceRows ?? []) as Values[];
  const audience = input.audience ?? noQuery;
  const [mode, setMode] = useState(() => modeOf(audience.query, rows));
  // What was typed for the other mode comes back with it.
  const typed = useRef({ audience, rows });
  const [previewed, setPreviewed] = useState<Schema<"FlowSqlActionInput">>();

  function choose(next: typeof mode) {
    if (mode === "query") typed.current.audience = audience;
    if (mode === "list") typed.current.rows = rows;
    setMode(next);
    onChange({
      audience: next === "query" ? typed.current.audience : noQuery,
      audienceRows: next === "list" ? typed.current.rows : [],
    });
  }
  const field = (name: keyof typeof noQuery) => ({
    value: audience[name],
    onChange: (value: string) => onChange({ audience: { ...audience, [name]: value } }),
    error: errors[`audience.${name}`],
  });

  return (
    <Stack gap="sm">
      <Input.Wrapper
        label={t("field.audience")}
        labelElement="div"
        description={t("audienceHelp", { example: "{{params.email}}" })}
      >
        <SegmentedControl
          aria-label={t("field.audience")}
          mt={4}
          value={mode}
          onChange={(value) => choose(oneOf(value, modes) ?? "one")}
          data={modes.map((value) => ({ value, label: t(`mode.${value}`) }))}
        />
      </Input.Wrapper>
      {mode === "list" && (
        <>
          <ListField
            rows={rows}
            error={errorUnder(errors, "audienceRows")}
            onChange={(audienceRows) => onChange({ audienceRows })}
          />
          {rows.length > 0 && <Rows {...props} rows={rows} />}
        </>
      )}
      {mode === "query" && (
        <>
          <QueryFields
            database={field("databaseId")}
            query={field("query")}
            hint={t("queryHint")}
            variables={["date", "yesterday"]}
          />
          <Group>
            <Button
              variant="default"
              size="xs"
              disabled={!audience.databaseId || !audience.query}
              onClick={() => setPreviewed(audience)}
            >
              {t("showRows")}
            </Button>
          </Group>
          {previewed === audience && <QueriedRows {...props} audience={previewed} />}
        </>
      )}
    </Stack>
  );
}

function ListField({ rows, error, onChange }: { rows: Values[]; error?: string; onChange(rows: Values[]): void }) {
  const { t } = useTranslation("reports");
  const [text, setText] = useState(() => writeList(rows));
  const area = useRef<HTMLTextAreaElement>(null);
  const { odd } = readList(text);
  const fault = odd ? t("oddRow", { row: odd }) : "";
  useEffect(() => area.current?.setCustomValidity(fault), [fault]);
  return (
    <Textarea
      ref={area}
      label={t("field.audienceRows")}
      description={t("listHint")}
      placeholder={"region, email\nNorth, north@example.com"}
      autosize
      minRows={3}
      maxRows={10}
      styles={monospaceInput}
      value={text}
      error={fault || error}
      onChange={({ currentTarget: { value } }) => {
        setText(value);
        onChange(readList(value).rows);
      }}
    />
  );
}

function QueriedRows({ audience, ...props }: AudienceProps & { audience: Schema<"FlowSqlActionInput"> }) {
  const query = useQuery({
    query: Preview,
    variables: { audience, parameters: props.values, timeZone: props.input.timeZone ?? "UTC" },
  });
  return (
    <QueryState query={query}>
      {({ previewAudience }) => <Rows {...props} rows={previewAudience as Values[]} />}
    </QueryState>
  );
}

/** The first rows. For a dashboard, which costs no model call to preview, it also shows the first row's report. */
function Rows({ rows, values, input: { target } }: AudienceProps & { rows: Values[] }) {
  const { t } = useTranslation("reports");
  const head = Object.keys(rows[0] ?? {});
  const dashboardId = target && "dashboardId" in target && target.dashboardId;
  return (
    <Stack gap="xs" role="region" aria-label={t("preview")}>
      <Text size="sm" fw={550}>
        {t("reports", { count: rows.length })}
      </Text>
      <Box style={{ overflowX: "auto" }} tabIndex={0}>
        <Table
          data={{ head, body: rows.slice(0, shownRows).map((row) => head.map((name) => String(row[name] ?? ""))) }}
        />
      </Box>
      <Text size="xs" c="dimmed">
        {t(dashboardId ? "firstReport" : "testHint")}
      </Text>
      {dashboardId && rows[0] && <DashboardPreview id={dashboardId} parameters={{ ...values, ...rows[0] }} />}
    </Stack>
  );
}
