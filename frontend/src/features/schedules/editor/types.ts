import type { Schema } from "@/api/graphql";
import type { TargetKind } from "@/features/targets/types";
import type { FieldErrors } from "@/lib/errors";

/** Some fields of a schedule's input. */
export type SchedulePatch = Partial<Schema<"CreateScheduleInput">>;

export interface EditorSectionProps {
  /** The schedule being edited, from which a section loads its stored values; absent for a new one. */
  scheduleId?: string;
  targetKind: TargetKind;
  /** The whole input as it stands. `target` is absent until one is chosen. */
  input: SchedulePatch & Pick<Schema<"CreateScheduleInput">, "name" | "trigger">;
  /** What the sections, or a starting point, have set so far. A field that is absent keeps its stored value. */
  value: SchedulePatch;
  /** Merges into `value`, and `policy` one level deeper. Undefined takes a field out again. */
  onChange(patch: SchedulePatch): void;
  errors: FieldErrors;
}
