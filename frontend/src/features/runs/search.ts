import type { Schema } from "@/api/graphql";
import { browserTimeZone } from "@/lib/format";
import { flag, isoDate, oneOf, text } from "@/lib/search";
import { fromWallTime } from "@/lib/wallTime";

export const statuses = [
  "PENDING",
  "RUNNING",
  "WAITING",
  "COMPLETED",
  "FAILED",
  "MISSED",
  "SKIPPED",
  "CANCELLED",
] as const;

/** The filters of the page of all runs, as they stand in the URL. */
export interface RunsSearch {
  q?: string;
  status?: Schema<"RunStatus">;
  cause?: string;
  tag?: string;
  from?: string;
  to?: string;
  /** Shows the quiet checks of watches too. */
  quiet?: true;
}

export function parseRunsSearch(search: Record<string, unknown>): RunsSearch {
  return {
    q: text(search.q),
    status: oneOf(search.status, statuses),
    cause: text(search.cause),
    tag: text(search.tag),
    from: isoDate(search.from),
    to: isoDate(search.to),
    quiet: flag(search.quiet),
  };
}

export function filterOf({ q, status, cause, tag, from, to, quiet }: RunsSearch): Schema<"RunFilter"> {
  return {
    search: q,
    statuses: status && [status],
    cause,
    tag,
    from: from && fromWallTime(from, browserTimeZone()),
    to: to && fromWallTime(to, browserTimeZone(), "end"),
    quiet: quiet ?? false,
    due: status !== "PENDING" || undefined,
    // The runs of one cause are those still to be fixed, so the restarted ones are left out.
    restarted: cause === undefined,
  };
}
