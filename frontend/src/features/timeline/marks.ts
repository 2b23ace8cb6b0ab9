import { t } from "i18next";
import type { CSSProperties } from "react";
import { type FragmentOf, graphql } from "@/api/graphql";
import { formatDateTime, formatNumber } from "@/lib/format";
import { type Status, statusFill } from "@/ui/StatusBadge";
import { clock, dateOf } from "./range";

export const MarkFields = graphql(`
  fragment MarkFields on TimelineMark { kind start end count atLeast failed alarms warnings skipped runId status }
`);

export type Mark = FragmentOf<typeof MarkFields>;

/** The status whose colour and word a mark takes; none for ticks to come. */
function statusOf({ kind, status, count, failed, alarms, warnings, skipped, atLeast }: Mark): Status | undefined {
  if (kind === "NEXT" || kind === "FUTURE") return undefined;
  if (alarms > 0 && failed === 0) return "ALARM";
  if (atLeast) return failed > 0 ? "FAILED" : "ENDED";
  if (status) return warnings > 0 ? "WARNING" : status;
  if (skipped === count) return "SKIPPED";
  if (failed > 0) return "FAILED";
  return warnings + skipped > 0 ? "WARNING" : "COMPLETED";
}

/** Sets `--fill`, which the class `mark` paints with. */
export function fillOf(mark: Mark) {
  const status = statusOf(mark);
  return { "--fill": status ? statusFill(status) : "var(--mantine-color-anchor)" } as CSSProperties;
}

/** What a mark stands for, in words: "Failed", "96 runs, 2 failed". */
export function meaningOf(mark: Mark): string {
  const { kind, count, failed, alarms, warnings } = mark;
  const number = formatNumber(count);
  if (mark.atLeast) return t("timeline:uncounted");
  if (kind === "NEXT") return t("timeline:nextTick");
  if (kind === "FUTURE") return t("timeline:ticks", { count, number });
  const word = kind === "DUE" ? t("timeline:legend.DUE") : t(`status.${statusOf(mark) ?? "PENDING"}`);
  if (count === 1) return word;
  const parts = [t("timeline:runs", { count, number })];
  if (mark.status) return [...parts, word].join(", ");
  if (failed > 0) parts.push(t("timeline:failed", { number: formatNumber(failed) }));
  if (alarms > 0) parts.push(t("timeline:alarmed", { number: formatNumber(alarms) }));
  if (warnings > 0) parts.push(t("timeline:warned", { number: formatNumber(warnings) }));
  if (mark.skipped > 0) parts.push(t("timeline:skipped", { number: formatNumber(mark.skipped) }));
  return parts.join(", ");
}

export function spanOf(start: string, end: string): string {
  // The end is not part of the span, so one that ends at midnight is still within its day.
  const withinOneDay = dateOf(start) === dateOf(Date.parse(end) - 1);
  return `${formatDateTime(start)} – ${withinOneDay ? clock(end) : formatDateTime(end)}`;
}

export function labelOf(name: string, mark: Mark): string {
  const when = mark.count > 1 || mark.atLeast ? spanOf(mark.start, mark.end) : formatDateTime(mark.start);
  return `${name}: ${meaningOf(mark)} · ${when}`;
}
