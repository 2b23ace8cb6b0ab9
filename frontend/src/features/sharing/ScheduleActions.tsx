import { Button } from "@mantine/core";
import { IconSend } from "@tabler/icons-react";
import { Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { maySchedule, useViewer } from "@/api/viewer";
import type { ScheduleProps } from "@/features/schedules/types";
import { CopyDialog } from "./CopyDialog";
import { ShareButton } from "./ShareButton";

export default function ScheduleActions({ schedule }: ScheduleProps) {
  const { t } = useTranslation("sharing");
  const viewer = useViewer();
  const [copying, setCopying] = useState(false);
  if (schedule.source === "SYSTEM") return null;
  return (
    <>
      <ShareButton resourceId={schedule.id} name={schedule.name} hint={t("scheduleHint")} size="xs" />
      {schedule.canEdit && maySchedule(viewer) && (
        <Button
          variant="default"
          size="xs"
          leftSection={<IconSend size={14} aria-hidden />}
          onClick={() => setCopying(true)}
        >
          {t("copying.open")}
        </Button>
      )}
      <Suspense>{copying && <CopyDialog schedule={schedule} onClose={() => setCopying(false)} />}</Suspense>
    </>
  );
}
