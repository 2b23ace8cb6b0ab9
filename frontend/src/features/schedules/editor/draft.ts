import type { Schema } from "@/api/graphql";
import type { TargetInput, TargetKind } from "@/features/targets/types";
import { minute, second } from "@/lib/format";
import { fromWallTime, toWallTime } from "@/lib/wallTime";
import { defaultWhen, triggerOf, type When, whenOf } from "../triggers/when";
import type { SchedulePatch } from "./types";

/** Everything in the editor, as plain JSON, so that it can be kept across a reload. */
export interface Draft {
  name: string;
  description: string;
  prompt: string;
  tags: string[];
  targetKind: TargetKind;
  /** One for each kind that was tried, so that going back loses nothing. */
  targets: Partial<Record<TargetKind, TargetInput | null>>;
  when: When;
  /** Wall times in the schedule's zone. */
  startAt: string;
  endAt: string;
  maxRuns: number | null;
  skipDates: string[];
  holidayCountry: string | null;
  jitter: number | null;
  policy: Schema<"PolicyInput">;
  /** The fields that `sections.tsx` edits. */
  extra: SchedulePatch;
}

export interface DraftProps {
  draft: Draft;
  onChange(patch: Partial<Draft>): void;
}

const defaultPolicy = {
  overlap: "SKIP",
  catchUp: "LATEST",
  maxRetries: 2,
  retryDelay: 5 * second,
  timeout: 10 * minute,
  deadLetterAfter: 5,
  autoResume: true,
} as const;

const kindOfField: Record<string, TargetKind> = {
  modelId: "MODEL",
  agentId: "AGENT",
  flowId: "FLOW",
  dashboardId: "DASHBOARD",
  handler: "HANDLER",
  script: "SCRIPT",
};

/** A draft from any part of an input: a stored schedule, a starting point, or nothing. */
export function draftOf(input: SchedulePatch, fallback: { targetKind: TargetKind; timeZone: string }): Draft {
  const {
    name,
    description,
    prompt,
    tags,
    target,
    trigger,
    timeZone,
    editorMode,
    startAt,
    endAt,
    maxRuns,
    calendar,
    policy,
    ...extra
  } = input;
  const zone = timeZone ?? fallback.timeZone;
  const when = trigger ? whenOf(trigger, zone, editorMode) : defaultWhen(zone);
  const targetKind = kindOfField[Object.keys(target ?? {})[0] ?? ""] ?? fallback.targetKind;
  return {
    name: name ?? "",
    description: description ?? "",
    prompt: prompt ?? "",
    tags: tags ?? [],
    targetKind,
    targets: { [targetKind]: target ?? null },
    when,
    startAt: toWallTime(startAt, when.timeZone),
    endAt: toWallTime(endAt, when.timeZone),
    maxRuns: maxRuns || null,
    skipDates: calendar?.skipDates ?? [],
    holidayCountry: calendar?.holidayCountry ?? null,
    jitter: calendar?.jitter || null,
    policy: { ...defaultPolicy, ...(when.mode === "event" && { overlap: "QUEUE" }), ...policy },
    extra,
  };
}

/** Events queue unless the owner chooses otherwise, so a draft that turns to an event stops skipping. */
export function withEventDefaults(draft: Draft, patch: Partial<Draft>): Partial<Draft> {
  const turns = patch.when?.mode === "event" && draft.when.mode !== "event" && draft.policy.overlap === "SKIP";
  return turns ? { ...patch, policy: { ...draft.policy, overlap: "QUEUE" } } : patch;
}

export function mergePatch(base: SchedulePatch, patch: SchedulePatch): SchedulePatch {
  return { ...base, ...patch, ...(patch.policy && { policy: { ...base.policy, ...patch.policy } }) };
}

/** Takes out fields by their dotted paths. */
export function without(patch: SchedulePatch, paths: string[]): SchedulePatch {
  const keep = (object: object, prefix: string) =>
    Object.fromEntries(Object.entries(object).filter(([key]) => !paths.includes(prefix + key)));
  return { ...keep(patch, ""), ...(patch.policy && { policy: keep(patch.policy, "policy.") }) };
}

/** The input that a draft stands for. `trigger` and `target` are absent while they are incomplete. */
export function inputOf(draft: Draft) {
  const { timeZone, mode } = draft.when;
  return {
    ...draft.extra,
    name: draft.name.trim(),
    description: draft.description,
    prompt: draft.prompt,
    tags: draft.tags,
    target: draft.targets[draft.targetKind] ?? undefined,
    trigger: triggerOf(draft.when) ?? undefined,
    editorMode: mode,
    timeZone,
    startAt: fromWallTime(draft.startAt, timeZone),
    endAt: fromWallTime(draft.endAt, timeZone),
    maxRuns: draft.maxRuns ?? 0,
    calendar: { skipDates: draft.skipDates, holidayCountry: draft.holidayCountry, jitter: draft.jitter ?? 0 },
    policy: { ...draft.policy, ...draft.extra.policy },
  } satisfies SchedulePatch;
}

export function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function differing<Fields extends object>(before: Fields, after: Fields): Partial<Fields> {
  return Object.fromEntries(
    Object.entries(after).filter(([key, value]) => !same(value, Reflect.get(before, key))),
  ) as Partial<Fields>;
}

/**
 * Only what the user changed. The editor cannot show all that the API can store, such as the seconds of a start
 * date, and sending a field back unchanged would round it.
 */
export function changesOf(before: SchedulePatch, after: SchedulePatch): Schema<"UpdateScheduleInput"> {
  const { paused: _, ...changes } = differing(before, after);
  return {
    ...changes,
    ...(changes.policy && { policy: differing(before.policy ?? {}, changes.policy) }),
    // The server would give a new event trigger its own default.
    ...(changes.trigger && "event" in changes.trigger && { policy: after.policy }),
    // The server forgets the mode when it gets a trigger without one.
    ...(changes.trigger && { editorMode: after.editorMode }),
  };
}
