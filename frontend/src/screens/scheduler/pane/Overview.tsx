import { Badge, Button, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { lazy, Suspense } from "react";
import { useTranslation } from "react-i18next";
import { LatestRuns } from "@/features/runs/RunHistory";
import { targetName } from "@/features/schedules/describe";
import { formatCountry, formatDate, formatDateTime, formatDuration, formatList, formatNumber } from "@/lib/format";
import { isPrompted, targetOf } from "@/screens/targetKinds";
import { Fact, Facts } from "@/ui/Facts";
import { TextLink } from "@/ui/links";
import { InboundHook } from "./InboundHook";
import type { Detail } from "./queries";

const ScheduleNotices = lazy(() => import("@/features/sharing/ScheduleNotices"));
const EffortInForce = lazy(() => import("@/features/agents/EffortInForce"));
const ScheduleNotifications = lazy(() => import("@/features/notifications/ScheduleNotifications"));

export function Overview({ schedule, onHistory }: { schedule: Detail; onHistory(): void }) {
  const { t } = useTranslation("schedules");
  const { policy, target, timeZone, calendar, copiedFrom } = schedule;
  const Own = targetOf(target.kind)?.Overview;
  return (
    <Stack gap="lg">
      <div>
        <Text size="sm" fw={550}>
          {schedule.summary}
        </Text>
        {schedule.description && (
          <Text size="sm" c="dimmed" style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
            {schedule.description}
          </Text>
        )}
        {schedule.prompt && (
          <Paper
            bg="var(--belfry-canvas)"
            px="sm"
            py="xs"
            mt="xs"
            mah={180}
            role="group"
            aria-label={t("fact.prompt")}
            tabIndex={0}
            style={{ overflowY: "auto", whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}
          >
            {schedule.prompt}
          </Paper>
        )}
      </div>
      <Stack gap={6}>
        <Group justify="space-between">
          <Title order={3}>{t("column.recent")}</Title>
          <Button variant="subtle" size="compact-xs" onClick={onHistory}>
            {t("allRuns")}
          </Button>
        </Group>
        <LatestRuns schedule={schedule} />
      </Stack>
      <Facts>
        <Fact label={t(`targetKind.${target.kind}`)}>{targetName(target)}</Fact>
        {schedule.follows && (
          <Fact label={t("fact.follows")}>
            <TextLink to="/scheduler" search={{ schedule: schedule.follows.id }}>
              {schedule.follows.name}
            </TextLink>
          </Fact>
        )}
        <Fact label={t("owner")}>{schedule.owner.name}</Fact>
        <Fact label={t("filter.source")}>{t(`source.${schedule.source}`)}</Fact>
        <Fact label={t("fact.runs")}>
          {t("row.runs", { count: schedule.runCount })}, {t("row.failures", { count: schedule.failureCount })}
        </Fact>
        {schedule.startAt && <Fact label={t("fact.startAt")}>{formatDateTime(schedule.startAt, timeZone)}</Fact>}
        {schedule.endAt && <Fact label={t("fact.endAt")}>{formatDateTime(schedule.endAt, timeZone)}</Fact>}
        {schedule.maxRuns > 0 && <Fact label={t("fact.maxRuns")}>{formatNumber(schedule.maxRuns)}</Fact>}
        {calendar.holidayCountry && <Fact label={t("fact.holidays")}>{formatCountry(calendar.holidayCountry)}</Fact>}
        {calendar.skipDates.length > 0 && (
          <Fact label={t("fact.skipDates")}>
            <Text inherit lineClamp={3}>
              {formatList(calendar.skipDates.map((date) => formatDate(date, "UTC")))}
            </Text>
          </Fact>
        )}
        {calendar.jitter > 0 && <Fact label={t("fact.jitter")}>{formatDuration(calendar.jitter)}</Fact>}
        {schedule.slowedTo && <Fact label={t("fact.slowedTo")}>{formatDuration(schedule.slowedTo)}</Fact>}
        <Fact label={t("policy.overlap")}>{t(`overlap.${policy.overlap}`)}</Fact>
        <Fact label={t("policy.catchUp")}>{t(`catchUp.${policy.catchUp}`)}</Fact>
        <Fact label={t("policy.maxRetries")}>
          {policy.maxRetries
            ? t("fact.retries", { times: policy.maxRetries, delay: formatDuration(policy.retryDelay) })
            : t("none")}
        </Fact>
        <Fact label={t("policy.timeout")}>{formatDuration(policy.timeout)}</Fact>
        <Fact label={t("fact.deadLetter")}>
          {policy.deadLetterAfter ? t("fact.deadLetterAfter", { count: policy.deadLetterAfter }) : t("never")}
        </Fact>
        {policy.deadLetterAfter > 0 && (
          <Fact label={t("fact.resumes")}>{t(policy.autoResume ? "fact.resumesItself" : "fact.resumesByHand")}</Fact>
        )}
        <Fact label={t("fact.created")}>{formatDateTime(schedule.createdAt)}</Fact>
        {copiedFrom && (
          <Fact label={t("fact.copiedFrom")}>
            <TextLink to="/scheduler" search={{ schedule: copiedFrom.scheduleId }}>
              {copiedFrom.ownerName}
            </TextLink>
          </Fact>
        )}
        {schedule.tags.length > 0 && (
          <Fact label={t("fact.tags")}>
            <Group gap={4}>
              {schedule.tags.map((tag) => (
                <Badge key={tag} variant="default">
                  {tag}
                </Badge>
              ))}
            </Group>
          </Fact>
        )}
      </Facts>
      <Suspense>
        <ScheduleNotices schedule={schedule} />
      </Suspense>
      <Suspense>{isPrompted(target.kind) && <EffortInForce schedule={schedule} />}</Suspense>
      <Suspense>{Own && <Own schedule={schedule} />}</Suspense>
      <Suspense>
        <ScheduleNotifications schedule={schedule} />
      </Suspense>
      <InboundHook schedule={schedule} />
    </Stack>
  );
}
