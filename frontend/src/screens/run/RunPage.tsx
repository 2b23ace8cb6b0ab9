import { Alert, Button, Paper } from "@mantine/core";
import { IconLock, IconMessage, IconPlayerStop, IconRefresh } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { lazy, Suspense } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { useEffortInWords } from "@/features/agents/useEffortInWords";
import { HeldMessages } from "@/features/notifications/HeldMessages";
import { heldForFigures } from "@/features/notifications/queries";
import { entriesOf } from "@/features/parameters/values";
import { ReaderLink } from "@/features/reader/ReaderLink";
import { Elapsed, isGoing, isRestartable, Reason, startedBy } from "@/features/runs/describe";
import { CancelRun, RestartRun } from "@/features/runs/queries";
import { Parts } from "@/features/runs/RunHistory";
import { formatDateTime, formatExact, formatNumber, formatRelative } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { does, spends, targetOf } from "@/screens/targetKinds";
import { CodeBlock } from "@/ui/CodeBlock";
import { confirm } from "@/ui/ConfirmDialog";
import { Fact, Facts } from "@/ui/Facts";
import { NotFound } from "@/ui/Fallbacks";
import { ButtonLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { runStatus, StatusBadge, statusColors } from "@/ui/StatusBadge";
import type { Run } from "./queries";
import { RunDetail } from "./queries";
import { RunResult } from "./RunResult";
import { RunTimeline } from "./RunTimeline";
import { RunUsage } from "./RunUsage";

const PrivateRunNotice = lazy(() => import("@/features/sharing/PrivateRunNotice"));
const RunApprovals = lazy(() => import("@/features/approvals/RunApprovals"));
const TestRunSummary = lazy(() => import("@/features/test-runs/TestRunSummary"));
const RunExecutions = lazy(() => import("@/features/executions/RunExecutions"));
const Deliveries = lazy(() => import("@/features/notifications/Deliveries"));
const Questions = lazy(() => import("@/features/reader/Questions"));
const PinButton = lazy(() => import("@/features/pinning/PinButton"));
const ResultDiff = lazy(() => import("@/features/history/ResultDiff"));

export function RunPage() {
  const { runId } = useParams({ from: "/_app/runs/$runId" });
  const query = useQuery({ query: RunDetail, variables: { id: runId } });
  const scheduleId = query[0].data?.run?.schedule.id;
  useLiveRefresh(RunChanged, scheduleId ? { scheduleId } : null, RunDetail);
  return <QueryState query={query}>{({ run }) => (run ? <RunView run={run} /> : <NotFound />)}</QueryState>;
}

function RunView({ run }: { run: Run }) {
  const { t } = useTranslation("runs");
  const { schedule, reason, missedUntil } = run;
  const effortInWords = useEffortInWords();
  const status = runStatus(run);
  const sentence = useNow((now) =>
    t(`sentence.${status}`, { when: formatRelative(run.finishedAt ?? run.startedAt ?? run.scheduledAt, now) }),
  );
  const { kind } = schedule.target;
  const props = { run, schedule };
  const RunPart = targetOf(schedule.target.kind)?.RunPart;

  return (
    <Page
      width={kind === "DASHBOARD" ? "normal" : "narrow"}
      title={run.partName ? `${schedule.name}: ${run.partName}` : schedule.name}
      badge={<StatusBadge status={status} />}
      description={sentence}
      back={
        run.parent
          ? { label: t("parts.title"), link: { to: "/runs/$runId", params: { runId: run.parent.id } } }
          : {
              label: t("history.label"),
              link: { to: "/scheduler", search: { schedule: schedule.id, tab: "history" } },
            }
      }
      actions={<RunActions run={run} />}
    >
      {run.withheld && (
        <Alert role="note" color="gray" icon={<IconLock aria-hidden />}>
          {t("withheld")}
        </Alert>
      )}
      {reason && (
        <Alert
          role="note"
          color={status === "COMPLETED" ? "gray" : statusColors[status]}
          style={{ overflowWrap: "anywhere" }}
        >
          <Reason reason={reason} />
          {run.deliveries.some(({ reasonCode }) => reasonCode === heldForFigures) && <HeldMessages runId={run.id} />}
        </Alert>
      )}
      <Paper withBorder p={{ base: "md", sm: "lg" }}>
        <Facts>
          <Fact label={t("fact.scheduled")}>{formatExact(run.scheduledAt)}</Fact>
          <Fact label={t("fact.by")}>{startedBy(run)}</Fact>
          {run.startedAt && (
            <Fact label={t("fact.duration")}>
              <Elapsed {...run} />
            </Fact>
          )}
          {run.attempts > 0 && <Fact label={t("fact.attempts")}>{formatNumber(run.attempts)}</Fact>}
          {run.missedCount > 1 && missedUntil && (
            <Fact label={t("status.MISSED")}>
              {t("history.missed", { count: run.missedCount, until: formatDateTime(missedUntil) })}
            </Fact>
          )}
          {run.usage && (
            <Fact label={t("fact.usage")}>
              <RunUsage usage={run.usage} />
            </Fact>
          )}
          {run.fallbackModel && <Fact label={t("fact.fallback")}>{run.fallbackModel}</Fact>}
          {entriesOf(run.parameters).map(([name, value]) => (
            <Fact key={name} label={name}>
              {String(value)}
            </Fact>
          ))}
          {run.effort && <Fact label={t("effort")}>{effortInWords(run.effort)}</Fact>}
          {run.scheduleVersion > 0 && <Fact label={t("fact.version")}>{run.scheduleVersion}</Fact>}
        </Facts>
      </Paper>
      <Suspense>
        <PrivateRunNotice {...props} />
      </Suspense>
      <Suspense>{does(kind, "approvals") && <RunApprovals {...props} />}</Suspense>
      <Suspense>{spends(kind) && <TestRunSummary {...props} />}</Suspense>
      <RunResult run={run} />
      {run.hasParts && <Parts {...props} />}
      <Suspense>{RunPart && <RunPart {...props} />}</Suspense>
      <Suspense>{does(kind, "scripts") && <RunExecutions {...props} />}</Suspense>
      <Suspense>{run.report && <Questions key={run.id} runId={run.id} />}</Suspense>
      <ReaderLink run={run} canRevoke={schedule.canEdit} />
      <Suspense>
        <Deliveries {...props} />
      </Suspense>
      <Suspense>
        <ResultDiff {...props} />
      </Suspense>
      <RunTimeline run={run} />
      {run.event != null && (
        <Section title={t("event")}>
          <CodeBlock>{JSON.stringify(run.event, null, 2)}</CodeBlock>
        </Section>
      )}
    </Page>
  );
}

function RunActions({ run }: { run: Run }) {
  const { t } = useTranslation("runs");
  const navigate = useNavigate();
  const cancel = useAction(CancelRun);
  const restart = useAction(RestartRun);
  const { id, status, conversation, schedule, restartedAs, restartOf, restartRepeats } = run;

  async function startAgain() {
    const question = {
      title: t("repeatsTitle"),
      message: t("repeats", { steps: restartRepeats.join(", ") }),
      confirmLabel: t("restart"),
    };
    if (restartRepeats.length > 0 && !(await confirm(question))) return;
    const done = await restart.run({ id });
    if (done) await navigate({ to: "/runs/$runId", params: { runId: done.restartRun.id } });
  }

  return (
    <>
      {conversation && (
        <ButtonLink
          variant="default"
          to="/c/$conversationId"
          params={{ conversationId: conversation.id }}
          leftSection={<IconMessage size={16} aria-hidden />}
        >
          {t("openConversation")}
        </ButtonLink>
      )}
      {schedule.canEdit && isGoing(run) && (
        <Button
          variant="default"
          leftSection={<IconPlayerStop size={16} aria-hidden />}
          loading={cancel.pending}
          onClick={() => cancel.run({ id })}
        >
          {t("cancelRun")}
        </Button>
      )}
      <Suspense>
        {status === "COMPLETED" && schedule.target.kind === "AGENT" && !run.hasParts && !run.withheld && (
          <PinButton run={run} schedule={schedule} />
        )}
      </Suspense>
      {restartOf && (
        <ButtonLink variant="default" to="/runs/$runId" params={{ runId: restartOf.id }}>
          {t("restartOf")}
        </ButtonLink>
      )}
      {restartedAs && (
        <ButtonLink to="/runs/$runId" params={{ runId: restartedAs.id }}>
          {t("restartedAs")}
        </ButtonLink>
      )}
      {schedule.canEdit && isRestartable(run) && (
        <Button leftSection={<IconRefresh size={16} aria-hidden />} loading={restart.pending} onClick={startAgain}>
          {t("restart")}
        </Button>
      )}
    </>
  );
}
