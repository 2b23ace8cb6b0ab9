import { Alert, ScrollArea, Skeleton, Stack, Table, Text } from "@mantine/core";
import { useDebouncedValue, useSessionStorage } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { ParameterFields } from "@/features/parameters/ParameterFields";
import type { Values } from "@/features/parameters/values";
import { capitalize, errorMessage } from "@/lib/errors";
import { browserTimeZone } from "@/lib/format";
import { Markdown } from "@/ui/Markdown";
import classes from "./Dashboard.module.css";
import type { Panel, TimeRange } from "./values";

export const Preview = graphql(`
  query PanelPreview($panel: DashboardPanelInput!, $timeRange: DashboardRange!, $timeZone: String!, $parameters: JSON) {
    previewDashboardPanel(panel: $panel, timeRange: $timeRange, timeZone: $timeZone, parameters: $parameters) {
      error number change image text columns rows truncated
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

/** The names in a panel's `{{params.name}}` variables. */
function parametersIn({ query, text }: Panel): string[] {
  const names = `${query} ${text}`.match(/(?<=\{\{\s*params\.)[\p{L}\p{N}_]+/gu);
  return [...new Set(names)];
}

export function PanelPreview(props: PanelPreviewProps) {
  const { t } = useTranslation("dashboards");
  const [samples, setSamples] = useSessionStorage<Values>({ key: "belfry.samples", defaultValue: {} });
  const [settled] = useDebouncedValue(samples, 400);
  const names = parametersIn(props.panel);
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
  if (shown.image)
    return <img src={shown.image} alt={t("chartOf", { title: panel.title })} className={classes.chart} />;
  if (shown.number)
    return (
      <>
        <Text fz={28} fw={650} lh={1.2}>
          {shown.number}{" "}
          <Text span c="dimmed">
            {panel.unit}
          </Text>
        </Text>
        {shown.change && (
          <Text size="xs" c="dimmed">
            {t("change", { change: shown.change })}
          </Text>
        )}
      </>
    );
  if (shown.rows.length === 0)
    return (
      <Text size="sm" c="dimmed">
        {t("noData")}
      </Text>
    );

  const align = (column: number) =>
    shown.rows.every((row) => /^[-\d,.%]*$/.test(row[column] ?? "")) ? "right" : "left";
  const cell = (text: string, column: number) => (
    <Text key={column} inherit ta={align(column)}>
      {text}
    </Text>
  );
  return (
    <ScrollArea.Autosize mah={320} viewportProps={{ tabIndex: 0 }}>
      <Table
        stickyHeader
        verticalSpacing={5}
        aria-label={panel.title}
        data={{
          head: shown.columns.map(cell),
          body: shown.rows.map((row) => row.map(cell)),
          caption: shown.truncated ? t("truncated", { rows: shown.rows.length }) : undefined,
        }}
      />
    </ScrollArea.Autosize>
  );
}
