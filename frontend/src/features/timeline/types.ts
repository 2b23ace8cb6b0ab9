import type { Schema } from "@/api/graphql";

export type Zoom = "day" | "week" | "month";

export interface SchedulerViewProps {
  filter: Schema<"ScheduleFilter">;
  order?: Schema<"ScheduleOrder">;
  /** From the URL; absent until the user chooses. `date` is like 2027-01-31. */
  zoom?: Zoom;
  date?: string;
  onRangeChange(range: { zoom?: Zoom; date?: string }): void;
  onOpenSchedule(id: string): void;
  onOpenRun(id: string): void;
}
