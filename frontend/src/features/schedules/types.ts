import type { Schema } from "@/api/graphql";

export type TargetKind = Schema<"TargetKind">;

/** What a schedule's pane hands to each of its parts. */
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
