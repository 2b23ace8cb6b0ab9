import { Box, Group, NativeSelect, Paper, Stack, Text } from "@mantine/core";
import { IconMessage, IconPlayerStop } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql, type Schema } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { formatDateTime, formatInstant } from "@/lib/format";
import { oneOf } from "@/lib/search";
import { usePages } from "@/lib/usePages";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { Pager } from "@/ui/Pager";
import { Loading, QueryState } from "@/ui/QueryState";
import { runStatus, StatusBadge } from "@/ui/StatusBadge";
import { Elapsed, isGoing, Reason, startedBy } from "./describe";
import { CancelRun, RunHead } from "./queries";
import classes from "./runs.module.css";

const Runs = graphql(
  `
  query Runs($first: Int, $after: Cursor, $filter: RunFilter) {
    runs(first: $first, after: $after, filter: $filter) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { ...RunHead }
    }
  }
`,
  [RunHead],
);

const statuses = ["PENDING", "RUNNING", "WAITING", "COMPLETED", "FAILED", "MISSED", "SKIPPED", "CANCELLED"] as const;
const pageSize = 20;

interface OfSchedule {
  schedule: { id: string; canEdit: boolean };
}

function useRuns(scheduleId: string, first: number, status?: Schema<"RunStatus">, after?: string) {
  useLiveRefresh(RunChanged, { scheduleId }, Runs);
  // Ticks that are stored ahead of their time are not history, unless the pending ones are asked for.
  return useQuery({
    query: Runs,
    variables: {
      first,
      after,
      filter: { scheduleId, statuses: status && [status], due: status !== "PENDING" || undefined },
    },
  });
}

export function LatestRuns({ schedule }: OfSchedule) {
  const { t } = useTranslation("runs");
  return (
    <QueryState query={useRuns(schedule.id, 4)} skeleton={<Loading rows={1} />}>
      {({ runs }) => <RunList runs={runs.nodes} canEdit={schedule.canEdit} empty={t("history.none")} />}
    </QueryState>
  );
}

export function RunHistory({ schedule }: OfSchedule) {
  const { t } = useTranslation("runs");
  const [status, setStatus] = useState<Schema<"RunStatus">>();
  const pages = usePages(status ?? "");
  return (
    <Stack gap="sm">
      <NativeSelect
        w={200}
        size="xs"
        aria-label={t("history.filter")}
        value={status ?? ""}
        onChange={(event) => setStatus(oneOf(event.currentTarget.value, statuses))}
        data={[
          { value: "", label: t("history.all") },
          ...statuses.map((value) => ({ value, label: t(`status.${value}`) })),
        ]}
      />
      <QueryState query={useRuns(schedule.id, pageSize, status, pages.after)}>
        {({ runs }) => (
          <>
            <RunList
              runs={runs.nodes}
              canEdit={schedule.canEdit}
              empty={status ? t("history.noMatch") : t("history.none")}
            />
            <Pager pages={pages} size={pageSize} page={runs} />
          </>
        )}
      </QueryState>
    </Stack>
  );
}

function RunList({ runs, canEdit, empty }: { runs: RunHead[]; canEdit: boolean; empty: string }) {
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
        <RunRow key={run.id} run={run} canEdit={canEdit} />
      ))}
    </Paper>
  );
}

function RunRow({ run, canEdit }: { run: RunHead; canEdit: boolean }) {
  const { t } = useTranslation("runs");
  const navigate = useNavigate();
  const cancel = useAction(CancelRun);
  const { id, conversation, reason, attempts, missedCount, missedUntil } = run;
  const details = [
    startedBy(run),
    attempts > 1 && t("history.retries", { count: attempts - 1 }),
    missedCount > 1 && missedUntil && t("history.missed", { count: missedCount, until: formatDateTime(missedUntil) }),
  ];
  return (
    <li className={classes.row}>
      <Box className={classes.status}>
        <StatusBadge status={runStatus(run)} />
      </Box>
      <Box className={classes.body}>
        <Group gap="0 10px" align="baseline">
          <TextLink to="/runs/$runId" params={{ runId: id }} fw={520} preload={false}>
            <time dateTime={run.scheduledAt}>
              {formatInstant(run.scheduledAt, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" })}
            </time>
          </TextLink>
          {run.undelivered > 0 && <StatusBadge status="FAILED" label={t("undelivered")} />}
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
        {canEdit && isGoing(run) && (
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
