import { Button, CloseButton, Group, Paper, Text } from "@mantine/core";
import { lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { duplicate, pause, remove, resume, runNow } from "@/features/schedules/actions";
import type { ScheduleHead } from "@/features/schedules/queries";
import classes from "./list.module.css";

const RescheduleDialog = lazy(() => import("@/features/schedules/RescheduleDialog"));

export default function BulkBar({ schedules, onDone }: { schedules: ScheduleHead[]; onDone(): void }) {
  const { t } = useTranslation("schedules");
  const [busy, setBusy] = useState<string>();
  const [rescheduling, setRescheduling] = useState(false);

  function button(label: string, act: (schedules: ScheduleHead[]) => Promise<boolean>, subjects = schedules) {
    async function click() {
      setBusy(label);
      const done = await act(subjects);
      setBusy(undefined);
      if (done) onDone();
    }
    return (
      <Button
        size="xs"
        variant="default"
        c={act === remove ? "red" : undefined}
        loading={busy === label}
        disabled={subjects.length === 0 || (busy !== undefined && busy !== label)}
        onClick={click}
      >
        {label}
      </Button>
    );
  }

  return (
    <Paper component="section" aria-label={t("bulk.label")} withBorder shadow="lg" p="xs" className={classes.bulk}>
      <Group gap="xs" justify="center">
        <Text size="sm" fw={550} px={6} role="status">
          {t("bulk.selected", { count: schedules.length })}
        </Text>
        {button(t("action.runNow"), runNow)}
        {button(
          t("action.pause"),
          pause,
          schedules.filter(({ state }) => state === "ACTIVE"),
        )}
        {button(
          t("action.resume"),
          resume,
          schedules.filter(({ state }) => state === "PAUSED" || state === "DEAD_LETTER"),
        )}
        <Button size="xs" variant="default" onClick={() => setRescheduling(true)}>
          {t("action.reschedule")}
        </Button>
        {button(t("action.duplicate"), duplicate)}
        {button(t("delete"), remove)}
        <CloseButton aria-label={t("bulk.clear")} onClick={onDone} />
      </Group>
      <Suspense>
        {rescheduling && <RescheduleDialog schedules={schedules} onClose={() => setRescheduling(false)} />}
      </Suspense>
    </Paper>
  );
}
