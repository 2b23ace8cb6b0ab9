import type { Schema } from "@/api/graphql";
import type { ScheduleProps } from "@/features/schedules/types";

export interface RunProps extends ScheduleProps {
  run: { id: string; status: Schema<"RunStatus">; attempts: number };
}
