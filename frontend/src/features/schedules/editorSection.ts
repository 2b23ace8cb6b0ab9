import type { Schema } from "@/api/graphql";
import type { FieldErrors } from "@/lib/errors";
import type { StoredSchedule } from "./stored";
import type { TargetKind } from "./types";

/** Some fields of a schedule's input. */
export type SchedulePatch = Partial<Schema<"CreateScheduleInput">>;

/** What the schedule editor hands to each of its sections. */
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
