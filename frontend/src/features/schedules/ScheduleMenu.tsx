import { Menu } from "@mantine/core";
import {
  IconBolt,
  IconClockEdit,
  IconCopy,
  IconDots,
  IconHistory,
  IconPencil,
  IconPlayerPause,
  IconPlayerPlay,
  IconTrash,
} from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { maySchedule, useViewer } from "@/api/viewer";
import { IconButton } from "@/ui/IconButton";
import { duplicate, pause, remove, resume } from "./actions";
import type { ScheduleHead } from "./queries";

const RescheduleDialog = lazy(() => import("./RescheduleDialog"));
const PublishDialog = lazy(() => import("./PublishDialog"));
const BackfillDialog = lazy(() => import("./BackfillDialog"));

export function ScheduleMenu({ schedule, onDeleted }: { schedule: ScheduleHead; onDeleted?(): void }) {
  const { t } = useTranslation("schedules");
  const viewer = useViewer();
  const navigate = useNavigate();
  const [dialog, setDialog] = useState<"reschedule" | "backfill" | "publish">();
  const close = () => setDialog(undefined);
  const { id, name, state, canEdit, trigger } = schedule;
  // Belfry's own events cannot be published from outside.
  const event = trigger.event?.match(/^(?!run\.(completed|failed)).+/)?.[0];
  return (
    <>
      <Menu position="bottom-end" width={210}>
        <Menu.Target>
          <IconButton icon={IconDots} label={t("action.more")} aria-label={t("action.moreFor", { name })} />
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item
            leftSection={<IconPencil size={16} />}
            disabled={!canEdit}
            onClick={() => navigate({ to: "/scheduler/$scheduleId/edit", params: { scheduleId: id } })}
          >
            {t("edit")}
          </Menu.Item>
          {state === "ACTIVE" ? (
            <Menu.Item
              leftSection={<IconPlayerPause size={16} />}
              disabled={!canEdit}
              onClick={() => pause([schedule])}
            >
              {t("action.pause")}
            </Menu.Item>
          ) : (
            <Menu.Item
              leftSection={<IconPlayerPlay size={16} />}
              disabled={!canEdit || state === "ENDED"}
              onClick={() => resume([schedule])}
            >
              {t("action.resume")}
            </Menu.Item>
          )}
          <Menu.Item
            leftSection={<IconClockEdit size={16} />}
            disabled={!canEdit}
            onClick={() => setDialog("reschedule")}
          >
            {t("action.reschedule")}
          </Menu.Item>
          <Menu.Item
            leftSection={<IconHistory size={16} />}
            disabled={!canEdit || trigger.kind === "EVENT"}
            onClick={() => setDialog("backfill")}
          >
            {t("action.backfill")}
          </Menu.Item>
          {event && (
            <Menu.Item leftSection={<IconBolt size={16} />} disabled={!canEdit} onClick={() => setDialog("publish")}>
              {t("action.publish")}
            </Menu.Item>
          )}
          <Menu.Item
            leftSection={<IconCopy size={16} />}
            disabled={!maySchedule(viewer)}
            onClick={() => duplicate([schedule])}
          >
            {t("action.duplicate")}
          </Menu.Item>
          <Menu.Divider />
          <Menu.Item
            color="red"
            leftSection={<IconTrash size={16} />}
            disabled={!canEdit}
            onClick={async () => (await remove([schedule])) && onDeleted?.()}
          >
            {t("delete")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <Suspense>
        {dialog === "reschedule" && <RescheduleDialog schedules={[schedule]} onClose={close} />}
        {dialog === "backfill" && <BackfillDialog schedule={schedule} onClose={close} />}
        {dialog === "publish" && event && <PublishDialog name={event} onClose={close} />}
      </Suspense>
    </>
  );
}
