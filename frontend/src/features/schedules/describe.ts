import { type Icon, IconBolt, IconBriefcase, IconCalendarEvent, IconClock, IconRepeat } from "@tabler/icons-react";
import { t } from "i18next";
import type { Schema } from "@/api/graphql";
import { capitalize } from "@/lib/errors";
import { oneOf } from "@/lib/search";
import type { ScheduleHead } from "./queries";

export const triggerIcons: Record<Schema<"TriggerKind">, Icon> = {
  CRON: IconClock,
  INTERVAL: IconRepeat,
  ONCE: IconCalendarEvent,
  EVENT: IconBolt,
  BUSINESS_DAY: IconBriefcase,
};

/** Why Run now is off, or null when it works. */
export function whyNotRunNow({ canEdit, state, problems, runNowBlocked }: ScheduleHead): string | null {
  if (!canEdit) return t("schedules:blocked.readOnly");
  if (!runNowBlocked) return null;
  if (problems.some(({ kind }) => kind === "NO_HANDLER")) return t("schedules:blocked.NO_HANDLER");
  return state === "DEAD_LETTER" ? t(`schedules:blocked.${state}`) : capitalize(runNowBlocked.message);
}

export function targetName({ kind, id, name }: ScheduleHead["target"]): string {
  if (kind === "HANDLER") return t(`schedules:handlerName.${id}`, { defaultValue: id });
  const source = kind === "WATCH" && oneOf(id, ["sql", "http", "feed", "mailbox", "heartbeat"]);
  if (source) return t(`watchSource.${source}`);
  return name ?? t("schedules:targetGone");
}
