import { Badge, Box, Checkbox, Group, Switch, Table, Text } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import { memo } from "react";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql } from "@/api/graphql";
import { pause, resume, runNow } from "@/features/schedules/actions";
import { targetName, triggerIcons, whyNotRunNow } from "@/features/schedules/describe";
import { MaintenanceBadge } from "@/features/schedules/MaintenanceBadge";
import { ProblemBadges } from "@/features/schedules/ProblemBadges";
import { ScheduleHead } from "@/features/schedules/queries";
import { ScheduleMenu } from "@/features/schedules/ScheduleMenu";
import { formatDateTime } from "@/lib/format";
import { sameJson } from "@/lib/json";
import { IconButton } from "@/ui/IconButton";
import { RelativeTime } from "@/ui/RelativeTime";
import { runStatus, StatusBadge, statusColors, statusFill } from "@/ui/StatusBadge";
import classes from "./list.module.css";

export const RowFields = graphql(
  `
  fragment RowFields on Schedule {
    ...ScheduleHead
    lastRun { undelivered status alarm scheduledAt startedAt reason { code } }
    recentRuns(first: 12) { id status alarm scheduledAt reason { code } }
  }
`,
  [ScheduleHead],
);

export type Row = FragmentOf<typeof RowFields>;

interface ScheduleRowProps {
  schedule: Row;
  selected: boolean;
  onSelect(id: string): void;
}

/** Compared by content: each refresh brings new objects, and in a burst of runs most rows have not changed. */
export const ScheduleRow = memo(
  function ScheduleRow({ schedule, selected, onSelect }: ScheduleRowProps) {
    const { t } = useTranslation("schedules");
    const { id, name, state, lastRun, trigger, target } = schedule;
    const TriggerIcon = triggerIcons[trigger.kind];
    const last = lastRun && runStatus(lastRun);
    const detail = `${schedule.summary} · ${targetName(target)}`;
    return (
      <Table.Tr className={classes.row} data-selected={selected || undefined}>
        <Table.Td pl="sm" pr={0}>
          <Checkbox
            size="xs"
            radius="sm"
            aria-label={t("row.select", { name })}
            checked={selected}
            onChange={() => onSelect(id)}
          />
        </Table.Td>
        <Table.Td visibleFrom="xs">
          <Switch
            size="xs"
            aria-label={t("row.switch", { name })}
            checked={state === "ACTIVE"}
            disabled={!schedule.canEdit || state === "ENDED"}
            onChange={() => (state === "ACTIVE" ? pause([schedule]) : resume([schedule]))}
          />
        </Table.Td>
        <Table.Td className={classes.main}>
          <div className={classes.title}>
            <Link
              from="/scheduler/"
              to="."
              search={(old) => ({ ...old, schedule: id, tab: undefined })}
              resetScroll={false}
              preload={false}
              className={classes.name}
            >
              {name}
            </Link>
            {state !== "ACTIVE" && <StatusBadge status={state} />}
            {state === "ACTIVE" && last && last !== "COMPLETED" && last !== "ALARM" && (
              <StatusBadge status={last} hiddenFrom="sm" />
            )}
            {Boolean(lastRun?.undelivered) && <StatusBadge status="FAILED" label={t("undelivered")} />}
            {schedule.alarm && <StatusBadge status="FAILED" label={t("alarm")} />}
            <MaintenanceBadge window={schedule.maintenanceWindow} />
            <ProblemBadges problems={schedule.problems} />
            {schedule.source !== "USER" && <Badge variant="default">{t(`source.${schedule.source}`)}</Badge>}
            {schedule.tags.slice(0, 2).map((tag) => (
              <Badge key={tag} variant="default" visibleFrom="lg" c="dimmed" fw={450}>
                {tag}
              </Badge>
            ))}
          </div>
          <div className={classes.detail}>
            <TriggerIcon size={13} role="img" aria-label={t(`triggerKind.${trigger.kind}`)} />
            <span>{detail}</span>
          </div>
        </Table.Td>
        <Table.Td visibleFrom="lg">
          <Outcomes runs={schedule.recentRuns} />
          <Text size="xs" c="dimmed" truncate>
            {t("row.runs", { count: schedule.runCount })}, {t("row.failures", { count: schedule.failureCount })}
          </Text>
        </Table.Td>
        <Table.Td visibleFrom="sm">
          <RelativeTime time={lastRun?.startedAt ?? lastRun?.scheduledAt} />
          {last && (
            <Text
              size="xs"
              fw={520}
              c={last === "COMPLETED" || statusColors[last] === "gray" ? "dimmed" : statusColors[last]}
            >
              {t(`status.${last}`)}
            </Text>
          )}
        </Table.Td>
        <Table.Td visibleFrom="sm">
          <RelativeTime
            time={schedule.nextRunAt}
            fallback={state === "ACTIVE" && trigger.kind === "EVENT" ? t("row.onEvent") : t("row.noNext")}
          />
        </Table.Td>
        <Table.Td pl={0}>
          <Group gap={2} wrap="nowrap" justify="flex-end">
            <IconButton
              icon={IconPlayerPlay}
              label={t("action.runNow")}
              aria-label={t("action.runNowFor", { name })}
              disabledReason={whyNotRunNow(schedule)}
              onClick={() => runNow([schedule])}
            />
            <ScheduleMenu schedule={schedule} />
          </Group>
        </Table.Td>
      </Table.Tr>
    );
  },
  (a, b) => a.selected === b.selected && sameJson(a.schedule, b.schedule),
);

/** Oldest at the left. A mark's height tells its outcome too, for those who do not see the colour. */
function Outcomes({ runs }: { runs: Row["recentRuns"] }) {
  const { t } = useTranslation("schedules");
  const marks = runs.toReversed().map((run) => ({ ...run, status: runStatus(run) }));
  if (marks.length === 0) return null;
  return (
    <Box className={classes.marks} role="img" aria-label={marks.map(({ status }) => t(`status.${status}`)).join(", ")}>
      {marks.map(({ id, status, scheduledAt }) => (
        <span
          key={id}
          data-color={statusColors[status]}
          style={{ background: statusFill(status) }}
          title={`${t(`status.${status}`)} · ${formatDateTime(scheduledAt)}`}
        />
      ))}
    </Box>
  );
}
