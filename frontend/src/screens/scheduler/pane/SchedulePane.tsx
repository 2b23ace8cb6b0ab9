import { Alert, Button, Drawer, Group, Stack, Tabs, Text } from "@mantine/core";
import { IconAlertTriangle, IconMessage, IconPencil, IconPlayerPlay, IconSearchOff } from "@tabler/icons-react";
import { type KeyboardEvent, lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged, ScheduleChanged } from "@/api/changes";
import { useLiveRefresh } from "@/api/live";
import { RunHistory } from "@/features/runs/RunHistory";
import { resume, runNow } from "@/features/schedules/actions";
import { whyNotRunNow } from "@/features/schedules/describe";
import { ScheduleMenu } from "@/features/schedules/ScheduleMenu";
import { capitalize } from "@/lib/errors";
import { formatDateTime, formatRelative } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { does, spends } from "@/screens/targetKinds";
import { EmptyState } from "@/ui/EmptyState";
import { ButtonLink } from "@/ui/links";
import { Loading, QueryState } from "@/ui/QueryState";
import { ReasonedButton } from "@/ui/ReasonedButton";
import { StatusBadge } from "@/ui/StatusBadge";
import { Overview } from "./Overview";
import { type Detail, ScheduleDetail } from "./queries";

const TestRunButton = lazy(() => import("@/features/test-runs/TestRunButton"));
const ScheduleActions = lazy(() => import("@/features/sharing/ScheduleActions"));
const Trends = lazy(() => import("@/features/history/Trends"));
const MemoryTab = lazy(() => import("@/features/memory/MemoryTab"));
const VersionsTab = lazy(() => import("@/features/audit/VersionsTab"));

interface SchedulePaneProps {
  id: string;
  tab?: string;
  onTab(tab: string | undefined): void;
  onClose(): void;
}

export default function SchedulePane({ id, tab, onTab, onClose }: SchedulePaneProps) {
  const { t, i18n } = useTranslation("schedules");
  const query = useQuery({ query: ScheduleDetail, variables: { id, language: i18n.language } });
  useLiveRefresh(ScheduleChanged, {}, ScheduleDetail);
  useLiveRefresh(RunChanged, { scheduleId: id }, ScheduleDetail);
  const schedule = query[0].data?.schedule;
  // The pane is unmounted rather than closed, so Mantine's own return of the focus never happens.
  const [opener] = useState(document.activeElement);

  function close() {
    onClose();
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  }

  // Escape in a dialog or menu that was opened from the pane closes only that.
  function onKeyDown({ key, target, currentTarget }: KeyboardEvent) {
    const own =
      target instanceof HTMLElement &&
      currentTarget.contains(target) &&
      target.dataset.mantineStopPropagation !== "true";
    if (key === "Escape" && own) close();
  }

  return (
    <Drawer
      opened
      size={780}
      padding="lg"
      onClose={close}
      closeOnEscape={false}
      onKeyDown={onKeyDown}
      overlayProps={{ backgroundOpacity: 0.25 }}
      title={schedule?.name ?? t("column.schedule")}
      styles={{
        title: { fontSize: "1.25rem", fontWeight: 620, lineHeight: 1.3, overflowWrap: "anywhere" },
        header: { paddingBottom: 6 },
      }}
    >
      <Suspense fallback={<Loading />}>
        <QueryState query={query}>
          {({ schedule }) =>
            schedule ? (
              <Stack gap="md">
                <Head schedule={schedule} onDeleted={close} />
                <PaneTabs schedule={schedule} tab={tab} onTab={onTab} />
              </Stack>
            ) : (
              <EmptyState
                plain
                icon={IconSearchOff}
                title={t("notFound.title")}
                description={t("notFound.description")}
              />
            )
          }
        </QueryState>
      </Suspense>
    </Drawer>
  );
}

function Head({ schedule, onDeleted }: { schedule: Detail; onDeleted(): void }) {
  const { t } = useTranslation("schedules");
  const { id, state, canEdit, conversation, nextRunAt } = schedule;
  const stopped = state === "PAUSED" || state === "DEAD_LETTER";
  const sentence = useNow((now) => {
    if (state !== "ACTIVE")
      return t(`sentence.${state}`, {
        since: formatRelative(schedule.stateChangedAt, now),
        count: schedule.failureStreak,
      });
    if (nextRunAt) return t("sentence.next", { when: formatRelative(nextRunAt, now), time: formatDateTime(nextRunAt) });
    return schedule.trigger.kind === "EVENT" ? t("sentence.event") : t("sentence.noNext");
  });

  const nextTry = useNow((now) => {
    if (state !== "DEAD_LETTER" || !schedule.policy.autoResume) return "";
    if (schedule.nextTryAt) return t("sentence.nextTry", { when: formatRelative(schedule.nextTryAt, now) });
    return schedule.trigger.kind === "EVENT" ? t("sentence.triesEvent") : "";
  });

  return (
    <>
      <Group gap="xs">
        <StatusBadge status={state} />
        {schedule.alarm && <StatusBadge status="FAILED" label={t("alarm")} />}
        <Text size="sm" flex="1 1 220px">
          {sentence} {nextTry}
        </Text>
      </Group>
      {schedule.warnings.map((warning) => (
        <Alert key={warning} color="orange" icon={<IconAlertTriangle aria-hidden />} py="xs">
          {warning}
        </Alert>
      ))}
      {schedule.problems.map(({ kind, reason }) => (
        <Alert
          key={kind}
          color="red"
          icon={<IconAlertTriangle aria-hidden />}
          title={t(`problem.${kind}.name`)}
          py="xs"
        >
          {t(`problem.${kind}.help`)} {capitalize(reason)}
        </Alert>
      ))}
      <Group gap="xs">
        {stopped && canEdit && (
          <Button size="xs" onClick={() => resume([schedule])}>
            {t("action.resume")}
          </Button>
        )}
        <ReasonedButton
          size="xs"
          leftSection={<IconPlayerPlay size={14} aria-hidden />}
          disabledReason={whyNotRunNow(schedule)}
          onClick={() => runNow([schedule])}
        >
          {t("action.runNow")}
        </ReasonedButton>
        {canEdit && (
          <ButtonLink
            size="xs"
            variant="default"
            to="/scheduler/$scheduleId/edit"
            params={{ scheduleId: id }}
            leftSection={<IconPencil size={14} aria-hidden />}
          >
            {t("edit")}
          </ButtonLink>
        )}
        {conversation && (
          <ButtonLink
            size="xs"
            variant="default"
            to="/c/$conversationId"
            params={{ conversationId: conversation.id }}
            leftSection={<IconMessage size={14} aria-hidden />}
          >
            {t("action.conversation")}
          </ButtonLink>
        )}
        <Suspense>{spends(schedule.target.kind) && <TestRunButton schedule={schedule} />}</Suspense>
        <Suspense>
          <ScheduleActions schedule={schedule} />
        </Suspense>
        <ScheduleMenu schedule={schedule} onDeleted={onDeleted} />
      </Group>
    </>
  );
}

function PaneTabs({ schedule, tab, onTab }: { schedule: Detail } & Pick<SchedulePaneProps, "tab" | "onTab">) {
  const { t } = useTranslation("schedules");
  const tabs = [
    "overview",
    "history",
    "trends",
    ...(does(schedule.target.kind, "tools") ? (["memory"] as const) : []),
    "versions",
  ] as const;
  const current = tabs.find((id) => id === tab) ?? "overview";
  return (
    <Tabs
      value={current}
      onChange={(value) => onTab(value && value !== "overview" ? value : undefined)}
      keepMounted={false}
    >
      <Tabs.List mb="md">
        {tabs.map((id) => (
          <Tabs.Tab key={id} value={id}>
            {t(`tab.${id}`)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value="overview">
        <Overview schedule={schedule} onHistory={() => onTab("history")} />
      </Tabs.Panel>
      <Tabs.Panel value="history">
        <RunHistory schedule={schedule} />
      </Tabs.Panel>
      <Tabs.Panel value="trends">
        <Suspense fallback={<Loading />}>
          <Trends schedule={schedule} />
        </Suspense>
      </Tabs.Panel>
      <Tabs.Panel value="memory">
        <Suspense fallback={<Loading />}>
          <MemoryTab schedule={schedule} />
        </Suspense>
      </Tabs.Panel>
      <Tabs.Panel value="versions">
        <Suspense fallback={<Loading />}>
          <VersionsTab schedule={schedule} />
        </Suspense>
      </Tabs.Panel>
    </Tabs>
  );
}
