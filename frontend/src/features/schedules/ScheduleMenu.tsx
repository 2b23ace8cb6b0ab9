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
  const [dialog, setDialog] = useState<Dialog>();
  const close = () => setDialog(undefined);
  const { name, trigger } = schedule;
  // Belfry's own events cannot be published from outside.
  const isOwnEvent = /^run\.(completed|failed)/.test(trigger.event ?? "");
  const event = isOwnEvent ? undefined : (trigger.event ?? undefined);
  return (
    <>
      <Menu position="bottom-end" width={210}>
        <Menu.Target>
          <IconButton icon={IconDots} label={t("action.more")} aria-label={t("action.moreFor", { name })} />
        </Menu.Target>
        <Menu.Dropdown>
          <Items schedule={schedule} event={event} onDialog={setDialog} onDeleted={onDeleted} />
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

type Dialog = "reschedule" | "backfill" | "publish";

interface ItemsProps {
  schedule: ScheduleHead;
  event?: string;
  onDialog(dialog: Dialog): void;
  onDeleted?(): void;
}

/** A component of its own, so that a closed menu, of which a list has many, costs little. */
function Items({ schedule, event, onDialog, onDeleted }: ItemsProps) {
  const { t } = useTranslation("schedules");
  const viewer = useViewer();
  const navigate = useNavigate();
  const { id, state, canEdit, trigger } = schedule;

  async function askToDelete() {
    const deleted = await remove([schedule]);
    if (deleted) onDeleted?.();
  }

  return (
    <>
      <Menu.Item
        leftSection={<IconPencil size={16} />}
        disabled={!canEdit}
        onClick={() => navigate({ to: "/scheduler/$scheduleId/edit", params: { scheduleId: id } })}
      >
        {t("edit")}
      </Menu.Item>
      {state === "ACTIVE" ? (
        <Menu.Item leftSection={<IconPlayerPause size={16} />} disabled={!canEdit} onClick={() => pause([schedule])}>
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
      <Menu.Item leftSection={<IconClockEdit size={16} />} disabled={!canEdit} onClick={() => onDialog("reschedule")}>
        {t("action.reschedule")}
      </Menu.Item>
      <Menu.Item
        leftSection={<IconHistory size={16} />}
        disabled={!canEdit || trigger.kind === "EVENT" || state === "PAUSED" || Boolean(schedule.runNowBlocked)}
        onClick={() => onDialog("backfill")}
      >
        {t("action.backfill")}
      </Menu.Item>
      {event && (
        <Menu.Item leftSection={<IconBolt size={16} />} disabled={!canEdit} onClick={() => onDialog("publish")}>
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
        disabled={!canEdit || schedule.source === "SYSTEM"}
        onClick={askToDelete}
      >
        {t("delete")}
      </Menu.Item>
    </>
  );
}
