import type { Schema } from "@/api/graphql";
import type { SchedulePatch } from "@/features/schedules/editorSection";
import { defaultWhen, triggerOf, type When, whenOf } from "@/features/schedules/triggers/when";
import type { TargetKind } from "@/features/schedules/types";
import type { TargetInput } from "@/features/targets/types";
import { sameJson } from "@/lib/json";
import { fromWallTime, toWallTime } from "@/lib/wallTime";
import { targetKinds, targetOf } from "@/screens/targetKinds";

/**
 * The editor's one state, as plain JSON, so that it can be kept across a reload. It is the API's input, but for the
 * parts that are typed in another form, so a new field of a schedule needs nothing here.
 */
export interface Draft extends Omit<SchedulePatch, "target" | "trigger" | "timeZone" | "editorMode"> {
  name: string;
  prompt: string;
  targetKind: TargetKind;
  /** One for each kind that was tried, so that going back loses nothing. */
  targets: Partial<Record<TargetKind, TargetInput | null>>;
  when: When;
  /** Wall times in the schedule's zone. */
  startAt: string;
  endAt: string;
}

export interface DraftProps {
  draft: Draft;
  /** Merges into the draft, and `policy` and `calendar` one level deeper. */
  onChange(patch: Partial<Draft>): void;
}

/** The draft of a stored schedule's input. */
export function draftOf(
  { target, trigger, timeZone, editorMode, paused: _, ...fields }: SchedulePatch,
  kind: TargetKind = "MODEL",
): Draft {
  const zone = timeZone ?? "UTC";
  const when = trigger ? whenOf(trigger, zone, editorMode) : defaultWhen(zone);
  const targetKind = targetKinds.find(({ member }) => target && member in target)?.kind ?? kind;
  return {
    ...fields,
    name: fields.name ?? "",
    prompt: fields.prompt ?? "",
    targetKind,
    targets: { [targetKind]: target ?? null },
    when,
    startAt: toWallTime(fields.startAt, when.timeZone),
    endAt: toWallTime(fields.endAt, when.timeZone),
  };
}

/** The draft of a new schedule: the server's defaults, what its kind of target suggests, then a starting point. */
export function newDraft(defaults: SchedulePatch, start: SchedulePatch, kind?: TargetKind): Draft {
  const { targetKind, when } = draftOf(start, kind);
  const overlap = when.mode === "event" ? "QUEUE" : defaults.policy?.overlap;
  return draftOf(
    {
      ...defaults,
      ...targetOf(targetKind)?.suggests,
      ...start,
      policy: { ...defaults.policy, overlap, ...start.policy },
    },
    targetKind,
  );
}

/** A draft after a change, with the other changes that follow from it. */
export function changed(draft: Draft, patch: Partial<Draft>): Draft {
  const next = { ...draft, ...suggestionsFor(draft, patch.targetKind), ...patch };
  if (patch.calendar) next.calendar = { ...draft.calendar, ...patch.calendar };

  // Skipping would lose events, so a schedule that turns to an event queues its runs.
  const policy = { ...draft.policy };
  const turnsToEvent = next.when.mode === "event" && draft.when.mode !== "event";
  if (turnsToEvent && policy.overlap === "SKIP") policy.overlap = "QUEUE";
  next.policy = { ...policy, ...patch.policy };

  // An interval counts from the start date, from the moment that the draft first has both.
  if (isIntervalWithStart(next) && !isIntervalWithStart(draft) && !next.when.anchor) {
    next.when = { ...next.when, anchor: "START" };
  }
  return next;
}

function isIntervalWithStart({ when, startAt }: Draft): boolean {
  return when.mode === "interval" && startAt !== "";
}

/** A kind of target brings its suggested settings only the first time that it is chosen. */
function suggestionsFor(draft: Draft, kind: TargetKind | undefined): Partial<Draft> {
  if (!kind || kind in draft.targets) return {};
  return { ...targetOf(kind)?.suggests, targets: { ...draft.targets, [kind]: null } };
}

/** Takes out fields by their dotted paths. */
export function without<Input extends SchedulePatch>(patch: Input, paths: string[]): Input {
  const keep = (object: object, prefix: string) =>
    Object.fromEntries(Object.entries(object).filter(([key]) => !paths.includes(prefix + key)));
  return { ...keep(patch, ""), ...(patch.policy && { policy: keep(patch.policy, "policy.") }) } as Input;
}

/** The input that a draft stands for. `trigger` and `target` are absent while they are incomplete. */
export function inputOf({ targetKind, targets, when, ...fields }: Draft) {
  return {
    ...fields,
    name: fields.name.trim(),
    target: targets[targetKind] ?? undefined,
    trigger: triggerOf(when) ?? undefined,
    editorMode: when.mode,
    timeZone: when.timeZone,
    startAt: fromWallTime(fields.startAt, when.timeZone),
    endAt: fromWallTime(fields.endAt, when.timeZone, "end"),
  } satisfies SchedulePatch;
}

function differing<Fields extends object>(before: Fields, after: Fields): Partial<Fields> {
  return Object.fromEntries(
    Object.entries(after).filter(([key, value]) => !sameJson(value, Reflect.get(before, key))),
  ) as Partial<Fields>;
}

/**
 * Only what the user changed. The editor cannot show all that the API can store, such as the seconds of a start
 * date, and sending a field back unchanged would round it.
 */
export function changesOf(before: SchedulePatch, after: SchedulePatch): Schema<"UpdateScheduleInput"> {
  const { paused: _, key: __, ...changes } = differing(before, after);
  if (changes.policy) changes.policy = differing(before.policy ?? {}, changes.policy);
  if (changes.trigger) {
    // The server forgets the mode when it gets a trigger without one.
    changes.editorMode = after.editorMode;
    // Without the whole policy, the server would give a new event trigger its own default.
    if ("event" in changes.trigger) changes.policy = after.policy;
  }
  return changes;
}
