import type { Schema } from "@/api/graphql";
import type { TargetKind } from "@/features/targets/types";
import type { FieldErrors } from "@/lib/errors";
import type { StoredSchedule } from "./queries";

/** Some fields of a schedule's input. */
export type SchedulePatch = Partial<Schema<"CreateScheduleInput">>;

export interface EditorSectionProps {
  /** Absent for a new schedule. */
  stored?: StoredSchedule;
  targetKind: TargetKind;
  /** The whole input as it stands. `target` is absent until one is chosen. */
  input: SchedulePatch & Pick<Schema<"CreateScheduleInput">, "name" | "trigger">;
  /** Merges into the editor's state, and `policy` one level deeper. */
  onChange(patch: Omit<SchedulePatch, "name" | "prompt" | "startAt" | "endAt">): void;
  errors: FieldErrors;
}
