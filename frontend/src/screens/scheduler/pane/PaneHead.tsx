import { Alert, Button, Group, Text } from "@mantine/core";
import { IconAlertTriangle, IconBarrierBlock, IconMessage, IconPencil, IconPlayerPlay } from "@tabler/icons-react";
import { lazy, Suspense } from "react";
import { useTranslation } from "react-i18next";
import { resume, runNow } from "@/features/schedules/actions";
import { whyNotRunNow } from "@/features/schedules/describe";
import { useMaintenanceSentence } from "@/features/schedules/MaintenanceBadge";
import { ScheduleMenu } from "@/features/schedules/ScheduleMenu";
import { capitalize } from "@/lib/errors";
import { formatDateTime, formatRelative } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { spends } from "@/screens/targetKinds";
import { ButtonLink } from "@/ui/links";
import { ReasonedButton } from "@/ui/ReasonedButton";
import { StatusBadge } from "@/ui/StatusBadge";
import type { Detail } from "./queries";

const TestRunButton = lazy(() => import("@/features/test-runs/TestRunButton"));
const ScheduleActions = lazy(() => import("@/features/sharing/ScheduleActions"));

/** A schedule's state in a sentence, what is wrong with it, and its buttons. */
export function PaneHead({ schedule, onDeleted }: { schedule: Detail; onDeleted(): void }) {
  const { t } = useTranslation("schedules");
  const { id, state, canEdit, conversation, nextRunAt } = schedule;
  const stopped = state === "PAUSED" || state === "DEAD_LETTER";
  const maintenance = useMaintenanceSentence(schedule.maintenanceWindow);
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
      {maintenance && (
        <Alert color="orange" icon={<IconBarrierBlock aria-hidden />} py="xs">
          {maintenance}
        </Alert>
      )}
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
