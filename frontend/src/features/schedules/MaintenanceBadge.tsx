import { useTranslation } from "react-i18next";
import { formatDateTime } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { StatusBadge } from "@/ui/StatusBadge";
import type { ScheduleHead } from "./queries";

type Window = ScheduleHead["maintenanceWindow"];

/** Says what a schedule's maintenance window does, and until when. It is empty once the window is over. */
export function useMaintenanceSentence(window: Window): string {
  const { t } = useTranslation("schedules");
  const end = window?.nextEnd;
  const isOpen = useNow((now) => Boolean(end && now < Date.parse(end)));
  if (!window || !end || !isOpen) return "";
  return t(window.hold ? "maintenance.holds" : "maintenance.skips", { name: window.name, end: formatDateTime(end) });
}

export function MaintenanceBadge({ window }: { window: Window }) {
  const { t } = useTranslation("schedules");
  const sentence = useMaintenanceSentence(window);
  return sentence && <StatusBadge status="WAITING" label={t("maintenance.badge")} title={sentence} />;
}
