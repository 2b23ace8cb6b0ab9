import type { Schema } from "@/api/graphql";
import type { FieldErrors } from "@/lib/errors";

export type TargetInput = Schema<"TargetInput">;

export interface TargetFormProps {
  /** Null until one is chosen. */
  value: TargetInput | null;
  onChange(value: TargetInput | null): void;
  /** All of the editor's errors. `errorUnder(errors, "target")` also covers "choose one". */
  errors: FieldErrors;
  /** The schedule being edited; absent for a new one. */
  scheduleId?: string;
}
