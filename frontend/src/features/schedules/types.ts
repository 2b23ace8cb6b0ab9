import type { Schema } from "@/api/graphql";
import type { TargetKind } from "@/features/targets/types";

export interface ScheduleProps {
  schedule: {
    id: string;
    name: string;
    canEdit: boolean;
    timeZone: string;
    version: number;
    source: Schema<"ScheduleSource">;
    owner: { id: string; name: string };
    trigger: { kind: Schema<"TriggerKind"> };
    target: { kind: TargetKind; id: string; name: string | null };
  };
}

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
