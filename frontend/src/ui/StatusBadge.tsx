import { Badge, type BadgeProps } from "@mantine/core";
import { useTranslation } from "react-i18next";
import classes from "./ui.module.css";

/** The one map from a status to its colour. WARNING is a run that completed with a reason, and ALARM one that raised an alarm. */
export const statusColors = {
  COMPLETED: "green",
  ACTIVE: "green",
  SENT: "green",
  ONLINE: "green",
  APPROVED: "green",
  FAILED: "red",
  ALARM: "red",
  DEAD_LETTER: "red",
  REJECTED: "red",
  MISSED: "orange",
  WAITING: "orange",
  WARNING: "orange",
  PENDING: "yellow",
  RUNNING: "blue",
  PAUSED: "gray",
  ENDED: "gray",
  SKIPPED: "gray",
  CANCELLED: "gray",
  QUIET: "gray",
  SUPPRESSED: "gray",
  OFFLINE: "gray",
  DISABLED: "gray",
  EXPIRED: "gray",
} as const;

export type Status = keyof typeof statusColors;

/** What a run shows as: one that raised an alarm, or completed with a reason such as failed panels, is not green. */
export function runStatus<Own extends Status>(run: {
  status: Own;
  alarm: boolean;
  reason?: { code: string } | null;
}): Own | "ALARM" | "WARNING" | "QUIET" {
  if (run.status === "COMPLETED" && run.alarm) return "ALARM";
  if (run.status !== "COMPLETED" || !run.reason) return run.status;
  if (run.reason.code === "quiet") return "QUIET";
  if (run.reason.code === "nothing_to_report") return run.status;
  return "WARNING";
}

/** The CSS colour for a mark or a chart. */
export function statusFill(status: Status): string {
  const color = statusColors[status];
  return `var(--mantine-color-${color}-${color === "gray" || color === "yellow" ? 4 : 5})`;
}

/** A status as colour and word. `label` replaces the word. */
export function StatusBadge({
  status,
  label,
  ...badge
}: { status: Status; label?: string; title?: string } & BadgeProps) {
  const { t } = useTranslation();
  return (
    <Badge
      color={statusColors[status]}
      leftSection={
        <span
          className={classes.dot}
          data-pulse={status === "RUNNING" || undefined}
          style={{ background: statusFill(status) }}
        />
      }
      {...badge}
    >
      {label ?? t(`status.${status}`)}
    </Badge>
  );
}
