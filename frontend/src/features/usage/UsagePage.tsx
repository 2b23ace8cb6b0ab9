import "@mantine/charts/styles.css";
import { BarChart } from "@mantine/charts";
import { Group, Paper, Progress, SegmentedControl, SimpleGrid, Text } from "@mantine/core";
import { IconChartBar, IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql, type ResultOf } from "@/api/graphql";
import { useViewer } from "@/api/viewer";
import { formatInstant, formatNumber } from "@/lib/format";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { daysOf, monthOf } from "./months";
import { useMoney } from "./useMoney";

const LineFields = graphql(`fragment LineFields on UsageLine { key name calls inputTokens outputTokens cost }`);

const UsageQuery = graphql(
  `query Usage($month: String) {
    usageReport(month: $month) {
      month
      budget { tokens cost }
      total { ...LineFields }
      days { ...LineFields }
      schedules { ...LineFields }
      models { ...LineFields }
      users { ...LineFields }
    }
  }`,
  [LineFields],
);

type Line = FragmentOf<typeof LineFields>;
type Report = ResultOf<typeof UsageQuery>["usageReport"];

const tokensOf = (line: Line) => line.inputTokens + line.outputTokens;

export function UsagePage() {
  const { t } = useTranslation("usage");
  const { admin } = useViewer();
  const { money } = useMoney();
  const navigate = useNavigate();
  const present = monthOf(Date.now());
  const month = useSearch({ from: "/_app/usage" }).month ?? present;
  const query = useQuery({ query: UsageQuery, variables: { month } });
  const step = (by: number) => navigate({ to: "/usage", search: { month: monthOf(month, by) } });

  return (
    <Page
      title={t("title")}
      description={t(admin ? "introAdmin" : "intro")}
      actions={
        <>
          <Group gap={4}>
            <IconButton icon={IconChevronLeft} label={t("previous")} onClick={() => step(-1)} />
            <Text size="sm" fw={550}>
              {formatInstant(month, { month: "long", year: "numeric", timeZone: "UTC" })}
            </Text>
            <IconButton
              icon={IconChevronRight}
              label={t("next")}
              disabledReason={month >= present ? t("noLater") : null}
              onClick={() => step(1)}
            />
          </Group>
          {admin && (
            <ButtonLink to="/settings/budgets" variant="default">
              {t("budgets.set")}
            </ButtonLink>
          )}
        </>
      }
    >
      <QueryState query={query}>
        {({ usageReport: report }) =>
          report.total.calls === 0 ? (
            <EmptyState icon={IconChartBar} title={t("empty")} description={t("emptyHint")} />
          ) : (
            <>
              <SimpleGrid cols={{ base: 1, xs: 3 }}>
                <Total label={t("cost")} used={report.total.cost} budget={report.budget.cost} format={money} />
                <Total
                  label={t("tokens")}
                  used={tokensOf(report.total)}
                  budget={report.budget.tokens}
                  format={formatNumber}
                />
                <Total label={t("calls")} used={report.total.calls} budget={0} format={formatNumber} />
              </SimpleGrid>
              <Days key={report.month} report={report} />
              <Lines of="schedules" lines={report.schedules} />
              <SimpleGrid cols={{ base: 1, lg: admin ? 2 : 1 }}>
                <Lines of="models" lines={report.models} />
                {admin && <Lines of="users" lines={report.users} />}
              </SimpleGrid>
            </>
          )
        }
      </QueryState>
    </Page>
  );
}

function warningColor(percentOfBudget: number) {
  if (percentOfBudget >= 100) return "red";
  if (percentOfBudget >= 80) return "orange";
  return undefined;
}

function Total({
  label,
  used,
  budget,
  format,
}: {
  label: string;
  used: number;
  budget: number;
  format(value: number): string;
}) {
  const { t } = useTranslation("usage");
  const percent = (100 * used) / budget;
  const ofBudget = t("ofBudget", { percent: Math.floor(percent), budget: format(budget) });
  return (
    <Paper withBorder p="md">
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <Text fz={24} fw={600}>
        {format(used)}
      </Text>
      {budget > 0 && (
        <>
          <Progress my={4} aria-label={ofBudget} value={Math.min(percent, 100)} color={warningColor(percent)} />
          <Text size="xs" c="dimmed">
            {ofBudget}
          </Text>
        </>
      )}
    </Paper>
  );
}

function Days({ report }: { report: Report }) {
  const { t } = useTranslation("usage");
  const { money } = useMoney();
  const [measure, setMeasure] = useState<"cost" | "tokens">(report.total.cost > 0 ? "cost" : "tokens");
  const data = daysOf(report.month).map((key) => {
    const line = report.days.find((day) => day.key === key);
    return {
      day: formatInstant(key, { month: "short", day: "numeric", timeZone: "UTC" }),
      cost: line?.cost ?? 0,
      tokens: line ? tokensOf(line) : 0,
    };
  });
  return (
    <Section
      title={t("byDay")}
      actions={
        <SegmentedControl
          size="xs"
          value={measure}
          onChange={setMeasure}
          data={(["cost", "tokens"] as const).map((value) => ({ value, label: t(value) }))}
        />
      }
    >
      <BarChart
        h={240}
        data={data}
        dataKey="day"
        series={[{ name: measure, label: t(measure), color: "dusk.6" }]}
        valueFormatter={(value) => (measure === "cost" ? money(value) : formatNumber(value))}
        xAxisProps={{ minTickGap: 24 }}
        yAxisProps={{ width: "auto" }}
        barChartProps={{ title: t("byDay") }}
      />
    </Section>
  );
}

function Lines({ of, lines }: { of: "schedules" | "models" | "users"; lines: Line[] }) {
  const { t } = useTranslation("usage");
  const { money } = useMoney();
  function nameOf({ key, name }: Line) {
    if (name === null)
      return (
        <Text span inherit c="dimmed">
          {t(key ? "gone" : "outsideRuns")}
        </Text>
      );
    return of === "schedules" ? (
      <TextLink to="/scheduler" search={{ schedule: key }}>
        {name}
      </TextLink>
    ) : (
      name
    );
  }
  return (
    <Section title={t(`by.${of}`)}>
      <DataTable
        plain
        label={t(`by.${of}`)}
        rows={lines.map((line) => ({ ...line, id: line.key }))}
        columns={[
          { header: t("name"), cell: (line) => <NameCell name={nameOf(line)} /> },
          { header: t("calls"), align: "right", visibleFrom: "sm", cell: (line) => formatNumber(line.calls) },
          { header: t("tokens"), align: "right", cell: (line) => formatNumber(tokensOf(line)) },
          { header: t("cost"), align: "right", cell: (line) => money(line.cost) },
        ]}
      />
    </Section>
  );
}
