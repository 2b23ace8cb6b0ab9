import { Alert, Skeleton, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { ParameterFields } from "@/features/parameters/ParameterFields";
import { parametersIn, useSamples } from "@/features/parameters/useSamples";
import type { Values } from "@/features/parameters/values";
import { Chart } from "@/features/reader/Chart";
import { Amount } from "@/features/reader/KeyNumbers";
import type { KeyNumber, Rows } from "@/features/reader/queries";
import { ReportTable } from "@/features/reader/ReportTable";
import { capitalize, errorMessage } from "@/lib/errors";
import { browserTimeZone } from "@/lib/format";
import { Markdown } from "@/ui/Markdown";
import type { Panel, TimeRange } from "./values";

export const Preview = graphql(`
  query PanelPreview($panel: DashboardPanelInput!, $timeRange: DashboardRange!, $timeZone: String!, $parameters: JSON) {
    previewDashboardPanel(panel: $panel, timeRange: $timeRange, timeZone: $timeZone, parameters: $parameters) {
      error number change before svg text columns rows truncated
    }
  }
`);

interface PanelPreviewProps {
  panel: Panel;
  timeRange: TimeRange;
  /** Shown in place of the content. */
  problem?: string;
  /** Without them, a panel that reads parameters asks for sample values. */
  parameters?: Values;
}

export function PanelPreview(props: PanelPreviewProps) {
  const { t } = useTranslation("dashboards");
  const [samples, setSamples] = useSamples();
  const [settled] = useDebouncedValue(samples, 400);
  const names = parametersIn([props.panel.query, props.panel.text]);
  if (props.parameters || names.length === 0) return <Content {...props} />;
  return (
    <Stack gap="xs">
      <ParameterFields names={names} values={samples} onChange={setSamples} />
      {names.every((name) => name in settled) ? (
        <Content {...props} parameters={settled} />
      ) : (
        <Text size="xs" c="dimmed">
          {t("samples")}
        </Text>
      )}
    </Stack>
  );
}

/** A panel's content, with the data of this moment. */
function Content({ panel, timeRange, problem, parameters }: PanelPreviewProps) {
  const { t } = useTranslation("dashboards");
  const [{ data, error, fetching }] = useQuery({
    query: Preview,
    variables: { panel, timeRange, timeZone: browserTimeZone(), parameters },
  });
  const shown = data?.previewDashboardPanel;
  const requestError = error && (errorMessage(error) || t("error.NETWORK"));
  const failure = problem ?? requestError ?? shown?.error;

  if (failure && !fetching)
    return (
      <Alert color="orange" p="xs">
        {capitalize(failure)}
      </Alert>
    );
  if (!shown) return <Skeleton height={panel.kind === "NUMBER" ? 40 : 160} />;
  if (shown.text) return <Markdown>{shown.text}</Markdown>;
  if (shown.svg) return <Chart title={panel.title} svg={shown.svg} />;
  if (shown.number) {
    const change = shown.change ?? "";
    return (
      <Amount
        value={shown.number}
        unit={panel.unit ?? ""}
        change={change}
        before={shown.before ?? ""}
        trend={trendOf(change)}
      />
    );
  }
  if (shown.rows.length === 0)
    return (
      <Text size="sm" c="dimmed">
        {t("noData")}
      </Text>
    );

  const columns = shown.columns.map((label, column) => ({ label, type: typeOf(shown.rows, column) }));
  return <ReportTable title={panel.title} table={{ columns, rows: shown.rows, cut: shown.truncated }} />;
}

// A preview has only the written values, without the trend and the types that a run's report has.

function trendOf(change: string): KeyNumber["trend"] {
  if (!/[1-9]/.test(change)) return null;
  return change.startsWith("+") ? "UP" : "DOWN";
}

function typeOf(rows: string[][], column: number): Rows["columns"][number]["type"] {
  return rows.every((row) => /^[-−]?[\d,.%\s\p{Sc}]*$/u.test(row[column] ?? "")) ? "NUMBER" : "TEXT";
}
