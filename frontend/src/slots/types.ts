import type { Icon } from "@tabler/icons-react";
import type { LinkProps } from "@tanstack/react-router";
import type { ComponentType } from "react";
import type { Schema } from "@/api/graphql";
import type { FieldErrors } from "@/lib/errors";

export type TargetKind = Schema<"TargetKind">;
export type TargetInput = Schema<"TargetInput">;

/** Some fields of a schedule's input. */
export type SchedulePatch = Partial<Schema<"CreateScheduleInput">>;

interface Ordered {
  /** Lower comes first; 50 by default. */
  order?: number;
}

interface Labelled extends Ordered {
  /** A key of the `slots` namespace: `agents.providers` is `providers` in `locales/en/slots/agents.json`. */
  label: string;
  icon: Icon;
  adminOnly?: boolean;
}

interface LinkEntry<Group> extends Labelled {
  to: NonNullable<LinkProps["to"]>;
  group: Group;
}

export interface Part<Props> extends Ordered {
  /** Unique in its slot. */
  id: string;
  /** Always `lazy(() => import(…))`: slot files are in the first script. */
  Component: ComponentType<Props>;
  /** Only for schedules with one of these targets; by default for all. */
  targets?: TargetKind[];
}

export interface TargetFormProps {
  /** Null until one is chosen. A stored target comes as `{ modelId }` and the like, or from `fromStored`. */
  value: TargetInput | null;
  onChange(value: TargetInput | null): void;
  /** All of the editor's errors. `errorUnder(errors, "target")` also covers "choose one". */
  errors: FieldErrors;
  /** The schedule being edited; absent for a new one. */
  scheduleId?: string;
}

export interface TargetEntry extends Labelled {
  kind: TargetKind;
  /** Whether the editor asks for a prompt. */
  prompt: "required" | "optional" | "none";
  /** The input that would keep a stored target as it is. */
  fromStored(target: { id: string; config: unknown }): TargetInput;
  Form: ComponentType<TargetFormProps>;
}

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

export interface EditorSection extends Part<EditorSectionProps> {
  /**
   * `target`: fields under the prompt. `main`: its own Section, after the trigger. `advanced`: fields among the
   * policies. `actions`: a button beside Save.
   */
  place: "target" | "main" | "advanced" | "actions";
  /** The input fields that it sets, as dotted paths. They are left out when `targets` does not apply. */
  fields?: string[];
}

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

export interface RunProps extends ScheduleProps {
  run: { id: string; status: Schema<"RunStatus">; attempts: number };
}

export type Zoom = "day" | "week" | "month";

export interface SchedulerViewProps {
  filter: Schema<"ScheduleFilter">;
  /** From the URL; absent until the user chooses. `date` is like 2027-01-31. */
  zoom?: Zoom;
  date?: string;
  onRangeChange(range: { zoom?: Zoom; date?: string }): void;
  onOpenSchedule(id: string): void;
  onOpenRun(id: string): void;
}

/** What one area of the product adds to the screens that all areas share. */
export interface Slots {
  navigation?: LinkEntry<"main" | "build" | "sources" | "machines">[];
  /** Pages under `routes/_app/settings/`. */
  settings?: LinkEntry<"account" | "connections" | "people" | "installation">[];
  /** At the right of the header. */
  header?: Part<object>[];
  /** The screen for nobody signed in, and the dialog over a page whose session has ended. */
  session?: [{ SignIn: ComponentType; Expired: ComponentType } & Ordered];
  targets?: TargetEntry[];
  editorSections?: EditorSection[];
  /** Beside List; `id` is the URL's `view`. */
  schedulerViews?: (Part<SchedulerViewProps> & Labelled)[];
  /** Buttons in the head of a schedule's pane: `size="xs" variant="default"`. */
  scheduleActions?: Part<ScheduleProps>[];
  /** Blocks in the pane's Overview tab. One with nothing to say renders null. */
  scheduleSections?: Part<ScheduleProps>[];
  /** Tabs of the pane; `id` is the URL's `tab`. */
  scheduleTabs?: (Part<ScheduleProps> & Omit<Labelled, "icon">)[];
  /** Sections of a run's page. The result has the order 30 and the timeline 60. */
  runSections?: Part<RunProps>[];
}
