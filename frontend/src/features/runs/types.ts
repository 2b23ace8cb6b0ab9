import type { Schema } from "@/api/graphql";
import type { ScheduleProps } from "@/features/schedules/types";

/** What a run's page hands to each of its parts. */
export interface RunProps extends ScheduleProps {
  run: { id: string; status: Schema<"RunStatus">; attempts: number };
}
