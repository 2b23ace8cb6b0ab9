import { useMoney } from "@/features/usage/useMoney";
import "@mantine/charts/styles.css";
import { BarChart, LineChart } from "@mantine/charts";
import { Button, Group, NativeSelect, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconChartLine, IconDownload } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql, type ResultOf } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import type { ScheduleProps } from "@/features/schedules/types";
import { day, formatDuration, formatInstant, formatNumber, hour } from "@/lib/format";
import { EmptyState } from "@/ui/EmptyState";
import { QueryState } from "@/ui/QueryState";
import { statusFill } from "@/ui/StatusBadge";

const Trend = graphql(`
  query Trend($id: ID!, $runs: Int!) {
    schedule(id: $id) {
      trend(runs: $runs, points: 50) { from completed warnings failed other duration maxDuration lateness maxLateness cost traced }
    }
  }
`);

type Point = NonNullable<ResultOf<typeof Trend>["schedule"]>["trend"][number];

const depths = [50, 500, 10_000];

/** Plots of a schedule's latest runs, and its whole history as a file. */
export default function Trends({ schedule }: ScheduleProps) {
  const { t } = useTranslation("history");
  const [runs, setRuns] = useState(50);
  const query = useQuery({ query: Trend, variables: { id: schedule.id, runs } });
  // One more run hardly shows among thousands, and asking for them at every run would be costly.
  useLiveRefresh(RunChanged, runs <= 500 ? { scheduleId: schedule.id } : null, Trend);
  return (
    <Stack gap="sm">
      <Group justify="space-between" gap="xs">
        <NativeSelect
          size="xs"
          aria-label={t("depth")}
          value={runs}
          onChange={(event) => setRuns(Number(event.currentTarget.value))}
          data={depths.map((depth) => ({ value: String(depth), label: t("lastRuns", { runs: formatNumber(depth) }) }))}
        />
        <Button
          component="a"
          href={`/export/runs.csv?scheduleId=${schedule.id}`}
          download
          size="xs"
          variant="default"
          leftSection={<IconDownload size={14} aria-hidden />}
        >
          {t("download")}
        </Button>
      </Group>
      <QueryState query={query}>
        {({ schedule: found }) =>
          found?.trend.length ? (
            <Plots points={found.trend} timeZone={schedule.timeZone} />
          ) : (
            <EmptyState plain icon={IconChartLine} title={t("empty")} description={t("emptyHint")} />
          )
        }
      </QueryState>
    </Stack>
  );
}

/** The parts of a time that tell the points apart: dates over a long span, and seconds over a short one. */
function axisFormat(points: Point[]): Intl.DateTimeFormatOptions {
  const span = Date.parse(points.at(-1)?.from ?? "") - Date.parse(points[0]?.from ?? "");
  const format: Intl.DateTimeFormatOptions = { hourCycle: "h23" };
  if (span > day) {
    format.month = "short";
    format.day = "numeric";
  }
  if (span < 10 * day) {
    format.hour = "2-digit";
    format.minute = "2-digit";
  }
  if (span < hour) format.second = "2-digit";
  return format;
}

function Plots({ points, timeZone }: { points: Point[]; timeZone: string }) {
  const { t } = useTranslation("history");
  const { money } = useMoney();
  const format = { ...axisFormat(points), timeZone };
  const data = points.map((point) => ({
    ...point,
    clean: point.completed - point.warnings,
    time: formatInstant(point.from, format),
  }));
  const shared = { h: 150, data, dataKey: "time", xAxisProps: { minTickGap: 32 } };

  const sum = (of: (point: Point) => number) => points.reduce((total, point) => total + of(point), 0);
  const started = (point: Point) => point.completed + point.failed;
  const grouped = points.some((point) => started(point) + point.other > 1);
  const cost = sum((point) => point.cost * started(point));

  function durationPlot(mean: "duration" | "lateness", longest: "maxDuration" | "maxLateness") {
    const values = points.flatMap((point) => point[longest] ?? []);
    if (values.length === 0) return <Plot title={t(mean)} summary={t("notMeasured")} />;
    return (
      <Plot title={t(mean)} summary={t("atMost", { value: formatDuration(Math.max(...values)) })}>
        <LineChart
          {...shared}
          curveType="linear"
          withDots={values.length <= 20}
          withLegend={grouped}
          valueFormatter={formatDuration}
          yAxisProps={{ width: "auto" }}
          series={[
            { name: mean, label: grouped ? t("mean") : t(mean), color: "dusk.5" },
            ...(grouped ? [{ name: longest, label: t("longest"), color: "gray.5", strokeDasharray: "4 4" }] : []),
          ]}
        />
      </Plot>
    );
  }

  const percent = (share: number) => formatNumber(share, { style: "percent" });
  const rate = percent(sum((point) => point.completed - point.warnings) / sum(started));
  const traced = points.flatMap((point) => point.traced ?? []).at(-1);
  return (
    <SimpleGrid type="container" cols={{ base: 1, "720px": 2 }} spacing="sm">
      <Plot title={t("success")} summary={sum(started) > 0 ? t("rate", { rate }) : t("notMeasured")}>
        <BarChart
          {...shared}
          h={200}
          type="stacked"
          withLegend
          maxBarWidth={24}
          yAxisProps={{ width: "auto", allowDecimals: false, domain: [0, "dataMax"] }}
          series={[
            { name: "clean", label: t("status.COMPLETED"), color: statusFill("COMPLETED") },
            { name: "warnings", label: t("status.WARNING"), color: statusFill("WARNING") },
            { name: "failed", label: t("status.FAILED"), color: statusFill("FAILED") },
            { name: "other", label: t("other"), color: statusFill("SKIPPED") },
          ]}
        />
      </Plot>
      {durationPlot("duration", "maxDuration")}
      {durationPlot("lateness", "maxLateness")}
      <Plot title={t("cost")} summary={cost > 0 ? t("inAll", { value: money(cost) }) : t("noCost")}>
        {cost > 0 && (
          <BarChart
            {...shared}
            maxBarWidth={24}
            valueFormatter={money}
            yAxisProps={{ width: "auto" }}
            series={[{ name: "cost", label: t("cost"), color: "dusk.5" }]}
          />
        )}
      </Plot>
      {traced !== undefined && (
        <Plot title={t("traced")} summary={t("latest", { value: percent(traced) })}>
          <LineChart
            {...shared}
            curveType="linear"
            valueFormatter={percent}
            yAxisProps={{ width: "auto", domain: [0, 1] }}
            series={[{ name: "traced", label: t("traced"), color: "dusk.5" }]}
          />
        </Plot>
      )}
    </SimpleGrid>
  );
}

function Plot({ title, summary, children }: { title: string; summary: string; children?: ReactNode }) {
  return (
    <Paper component="figure" aria-label={title} withBorder p="sm" m={0} miw={0}>
      <Group component="figcaption" justify="space-between" gap="xs" mb={children ? "xs" : 0}>
        <Text size="sm" fw={600}>
          {title}
        </Text>
        <Text size="sm" c="dimmed">
          {summary}
        </Text>
      </Group>
      {children}
    </Paper>
  );
}
