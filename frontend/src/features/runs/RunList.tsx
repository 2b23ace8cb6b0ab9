import { Box, Group, Paper, Text } from "@mantine/core";
import { IconMessage, IconPlayerStop } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useAction } from "@/api/useAction";
import { formatDateTime, formatInstant } from "@/lib/format";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { runStatus, StatusBadge } from "@/ui/StatusBadge";
import { Elapsed, isGoing, Reason, startedBy } from "./describe";
import type { ListedRun } from "./queries";
import { CancelRun } from "./queries";
import classes from "./runs.module.css";

interface RunListProps {
  runs: ListedRun[];
  empty: string;
  /** Names each run's schedule. */
  mixed?: boolean;
  /** What stands before a run's status. */
  lead?(run: ListedRun): ReactNode;
}

export function RunList({ runs, empty, mixed, lead }: RunListProps) {
  const { t } = useTranslation("runs");
  if (runs.length === 0) {
    return (
      <Paper withBorder p="md">
        <Text size="sm" c="dimmed" ta="center">
          {empty}
        </Text>
      </Paper>
    );
  }
  return (
    <Paper component="ul" withBorder m={0} p={0} aria-label={t("history.label")}>
      {runs.map((run) => (
        <RunRow key={run.id} run={run} mixed={mixed} lead={lead} />
      ))}
    </Paper>
  );
}

function RunRow({ run, mixed, lead }: { run: ListedRun } & Pick<RunListProps, "mixed" | "lead">) {
  const { t } = useTranslation("runs");
  const navigate = useNavigate();
  const cancel = useAction(CancelRun);
  const { id, conversation, reason, attempts, missedCount, missedUntil } = run;
  const name = [mixed && run.schedule.name, run.partName].filter(Boolean).join(": ");
  const details = [
    startedBy(run),
    attempts > 1 && t("history.retries", { count: attempts - 1 }),
    missedCount > 1 && missedUntil && t("history.missed", { count: missedCount, until: formatDateTime(missedUntil) }),
  ];
  return (
    <li className={classes.row} data-led={lead && true}>
      <Box className={classes.status}>
        {lead?.(run)}
        <StatusBadge status={runStatus(run)} />
      </Box>
      <Box className={classes.body}>
        <Group gap="0 10px" align="baseline">
          <TextLink to="/runs/$runId" params={{ runId: id }} fw={520} preload={false}>
            {name && `${name} · `}
            <time dateTime={run.scheduledAt}>
              {formatInstant(run.scheduledAt, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" })}
            </time>
          </TextLink>
          {run.undelivered > 0 && <StatusBadge status="FAILED" label={t("undelivered")} />}
          {run.restartedAs && (
            <TextLink to="/runs/$runId" params={{ runId: run.restartedAs.id }} fz="xs" preload={false}>
              {t("history.restarted")}
            </TextLink>
          )}
          <Text span size="xs" c="dimmed">
            {run.startedAt && (
              <>
                <Elapsed {...run} /> ·{" "}
              </>
            )}
            {details.filter(Boolean).join(" · ")}
          </Text>
        </Group>
        {reason && (
          <Text size="xs" c={run.status === "FAILED" ? "red" : "dimmed"} lineClamp={2}>
            <Reason reason={reason} />
          </Text>
        )}
      </Box>
      <Group gap={2} wrap="nowrap" className={classes.actions}>
        {run.schedule.canEdit && isGoing(run) && (
          <IconButton
            icon={IconPlayerStop}
            label={t("cancelRun")}
            loading={cancel.pending}
            onClick={() => cancel.run({ id })}
          />
        )}
        {conversation && (
          <IconButton
            icon={IconMessage}
            label={t("openConversation")}
            onClick={() => navigate({ to: "/c/$conversationId", params: { conversationId: conversation.id } })}
          />
        )}
      </Group>
    </li>
  );
}
