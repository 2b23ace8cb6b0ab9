import { Button, Group, NativeSelect, Paper, Stack } from "@mantine/core";
import { IconChartBar, IconLayoutDashboard } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { AnsweredQuery } from "@/features/databases/QueryConsole";
import { AddToDashboardDialog } from "./AddToDashboardDialog";
import { PanelPreview } from "./PanelPreview";
import { blankPanel, chartKinds, type Panel } from "./values";

/** A line suits days, and bars suit anything else. */
function likelyChart({ rows }: AnsweredQuery): Panel["kind"] {
  const isDated = rows.every(([label]) => /^\d{4}-\d\d/.test(String(label)) && typeof label === "string");
  return isDated && rows.length > 1 ? "LINE" : "BAR";
}

function isOneNumber({ rows }: AnsweredQuery) {
  return rows.length === 1 && rows[0]?.length === 1 && typeof rows[0][0] === "number";
}

/** What can be made of a query that has been answered: a chart, and a dashboard's panel. */
export function QueryChart(query: AnsweredQuery) {
  const { t } = useTranslation("dashboards");
  const [chart, setChart] = useState<Panel["kind"]>();
  const [adding, setAdding] = useState(false);
  const kind = chart ?? (isOneNumber(query) ? "NUMBER" : "TABLE");
  const panel = { ...blankPanel(query.databaseId), kind, query: query.sql };
  return (
    <Stack gap="sm">
      <Group gap="xs">
        {chart ? (
          <NativeSelect
            aria-label={t("shows")}
            data={chartKinds.map((value) => ({ value, label: t(`kind.${value}`) }))}
            value={chart}
            onChange={(event) => setChart(chartKinds[event.currentTarget.selectedIndex])}
          />
        ) : (
          <Button
            variant="default"
            leftSection={<IconChartBar size={16} aria-hidden />}
            onClick={() => setChart(likelyChart(query))}
          >
            {t("chartThis")}
          </Button>
        )}
        <Button
          variant="default"
          leftSection={<IconLayoutDashboard size={16} aria-hidden />}
          onClick={() => setAdding(true)}
        >
          {t("addTo")}
        </Button>
      </Group>
      {chart && (
        <Paper withBorder p="md" maw={760} role="region" aria-label={t("preview")}>
          <PanelPreview panel={panel} timeRange="LAST_7_DAYS" />
        </Paper>
      )}
      {adding && <AddToDashboardDialog panel={panel} onClose={() => setAdding(false)} />}
    </Stack>
  );
}
