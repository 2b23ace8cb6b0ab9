import { t } from "i18next";
import { useTranslation } from "react-i18next";
import { capitalize } from "@/lib/errors";
import { formatDuration, second } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import type { RunHead } from "./queries";

export function isGoing({ status }: Pick<RunHead, "status">): boolean {
  return status === "PENDING" || status === "RUNNING" || status === "WAITING";
}

/** The reasons of a completed run that are no warning. */
const calmReasons = ["nothing_to_report", "quiet"];

/** Whether a run failed or was cancelled, or is a part of an audience with a warning or an undelivered message. */
export function isRestartable(run: RunHead & { restartedAs: unknown }): boolean {
  const { status, origin, reason, undelivered, restartedAs } = run;
  if (restartedAs || origin === "TEST" || origin === "FOLLOW_UP") return false;
  if (status === "FAILED" || status === "CANCELLED") return true;
  const warned = reason !== null && !calmReasons.includes(reason.code);
  return origin === "PART" && status === "COMPLETED" && (warned || undelivered > 0);
}

/** The events that Belfry names itself. */
const ownEvents = ["ping", "alarm", "webhook"] as const;

/** Who or what started a run, with its origin where that is not plain from the rest. */
export function startedBy({ triggeredBy, triggeredByName, origin }: RunHead): string {
  const ownEvent = triggeredBy === "EVENT" && ownEvents.find((name) => name === triggeredByName);
  const who = ownEvent ? t(`runs:byOwnEvent.${ownEvent}`) : t(`runs:by.${triggeredBy}`, { name: triggeredByName });
  if (origin === "TICK" || origin === "MANUAL" || origin === "EVENT") return who;
  return `${t(`runs:origin.${origin}`)} · ${who}`;
}

/** How long it took, or has taken so far. */
export function Elapsed({ startedAt, finishedAt }: { startedAt: string | null; finishedAt: string | null }) {
  return useNow((now) => {
    if (!startedAt) return "–";
    if (finishedAt) return formatDuration(Date.parse(finishedAt) - Date.parse(startedAt));
    const wholeSeconds = Math.floor((now - Date.parse(startedAt)) / second);
    return formatDuration(Math.max(0, wholeSeconds) * second);
  });
}

/** The server's words for a reason, or the meaning of its code where it has none. */
export function Reason({ reason: { code, message } }: { reason: { code: string; message: string } }) {
  const { t } = useTranslation("reasons");
  return message ? capitalize(message) : t(code, { defaultValue: "" });
}
