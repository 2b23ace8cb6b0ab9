import { useThrottledCallback } from "@mantine/hooks";
import type { DocumentInput } from "@urql/core";
import { RunChanged, ScheduleChanged } from "@/api/changes";
import { refresh } from "@/api/client";
import { useLive } from "@/api/live";
import { useNow } from "@/lib/useNow";
import type { Mark } from "./marks";
import { dateOf, type Range } from "./range";
import type { SchedulerViewProps, Zoom } from "./types";

/** What both views need: the range from the URL, a query kept fresh, and the way a mark opens. */
export function useTimeline(props: SchedulerViewProps, defaultZoom: Zoom, query: DocumentInput<unknown, never>) {
  const today = useNow(dateOf);
  const range: Range = { zoom: props.zoom ?? defaultZoom, date: props.date ?? today };
  // Slower than the list: one answer counts many runs.
  const changed = useThrottledCallback(() => refresh(query), 2_000);
  useLive(RunChanged, {}, changed);
  useLive(ScheduleChanged, {}, changed);
  const open = (scheduleId: string, { runId }: Mark) =>
    runId ? props.onOpenRun(runId) : props.onOpenSchedule(scheduleId);
  return { range, today, open };
}
