import type { Schema } from "@/api/graphql";
import { hour, minute } from "@/lib/format";
import { fromWallTime, toWallTime } from "@/lib/wallTime";

type TriggerInput = Schema<"TriggerInput">;

export const modes = [
  "minutes",
  "hourly",
  "daily",
  "weekly",
  "monthly",
  "businessDay",
  "interval",
  "once",
  "event",
  "custom",
] as const;
export type Mode = (typeof modes)[number];

/** The steps that divide an hour, so that a cron expression keeps them even. */
export const minuteSteps = [1, 2, 3, 5, 10, 15, 20, 30];

/** The fields of every mode at once, so that trying another mode loses nothing. */
export interface When {
  mode: Mode;
  timeZone: string;
  minuteStep: number;
  /** Whether those minutes count from now, and not on the clock. Unset until the mode is chosen. */
  fromNow?: boolean;
  minute: number;
  /** Like 09:00; empty while incomplete. */
  time: string;
  /** 0 is Sunday. */
  weekdays: number[];
  /** 1 to 31, or L for the last. */
  dayOfMonth: string;
  nth: number;
  every: number | null;
  anchor: Schema<"IntervalAnchor"> | null;
  /** Wall time in `timeZone`. */
  at: string;
  event: string;
  expression: string;
}

export function defaultWhen(timeZone: string): When {
  return {
    mode: "daily",
    timeZone,
    minuteStep: 15,
    minute: 0,
    time: "09:00",
    weekdays: [1],
    dayOfMonth: "1",
    nth: 1,
    every: hour,
    anchor: null,
    at: "",
    event: "",
    expression: "0 9 * * *",
  };
}

/** The cron expression of a mode that has one; null otherwise, or while a field is empty. */
export function expressionOf(when: When): string | null {
  const [hours, minutes] = when.time.split(":").map(Number);
  const at = (days: string) => (when.time ? `${minutes} ${hours} ${days}` : null);
  switch (when.mode) {
    case "minutes":
      return when.minuteStep === 1 ? "* * * * *" : `*/${when.minuteStep} * * * *`;
    case "hourly":
      return `${when.minute} * * * *`;
    case "daily":
      return at("* * *");
    case "weekly": {
      if (when.weekdays.length === 0) return null;
      const days = when.weekdays.toSorted().join(",");
      return at(days === "1,2,3,4,5" ? "* * 1-5" : `* * ${days}`);
    }
    case "monthly":
      return at(`${when.dayOfMonth} * *`);
    case "custom":
      return when.expression.trim() || null;
    default:
      return null;
  }
}

/** Null while a field that the mode needs is empty. */
export function triggerOf(when: When): TriggerInput | null {
  const { timeZone, time, nth, every, anchor } = when;
  if (when.mode === "minutes" && when.fromNow)
    return { interval: { every: when.minuteStep * minute, anchor: "ACTIVATION" } };
  switch (when.mode) {
    case "businessDay":
      return time ? { businessDay: { nth, time, timeZone } } : null;
    case "interval":
      return every === null ? null : { interval: { every, anchor } };
    case "once": {
      const once = fromWallTime(when.at, timeZone);
      return once ? { once } : null;
    }
    case "event":
      return when.event.trim() ? { event: { name: when.event.trim() } } : null;
    default: {
      const expression = expressionOf(when);
      return expression ? { cron: { expression, timeZone } } : null;
    }
  }
}

const shorthands = new Map([
  ["hourly", "0 * * * *"],
  ["daily", "0 9 * * *"],
  ["weekdays", "0 9 * * 1-5"],
  ["weekly", "0 9 * * 1"],
  ["monthly", "0 9 1 * *"],
]);

/** One minute, one hour or all, one day of the month or all, every month, and some weekdays or all. */
const plainExpression =
  /^(?<minute>[0-5]?\d) (?<hours>\*|[01]?\d|2[0-3]) (?<dayOfMonth>\*|L|[12]?[1-9]|[123]0|31) \* (?<weekdays>\*|1-5|[0-6](?:,[0-6])*)$/;

/** The plain mode that says the same as an expression, if there is one. */
function plainMode(expression: string): Partial<When> | undefined {
  const text = shorthands.get(expression.trim().toLowerCase()) ?? expression.trim().split(/\s+/).join(" ");
  if (text === "* * * * *") return { mode: "minutes", minuteStep: 1 };
  const step = text.match(/^\*\/(\d+) \* \* \* \*$/)?.[1];
  if (minuteSteps.includes(Number(step))) return { mode: "minutes", minuteStep: Number(step) };

  const fields = text.match(plainExpression)?.groups;
  if (!fields) return undefined;
  const { minute = "", hours = "", dayOfMonth = "", weekdays = "" } = fields;
  const everyDay = dayOfMonth === "*" && weekdays === "*";
  if (hours === "*") return everyDay ? { mode: "hourly", minute: Number(minute) } : undefined;
  const time = `${hours.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (everyDay) return { mode: "daily", time };
  if (weekdays === "*") return { mode: "monthly", time, dayOfMonth };
  if (dayOfMonth !== "*") return undefined;
  const days = weekdays === "1-5" ? [1, 2, 3, 4, 5] : weekdays.split(",").map(Number);
  return { mode: "weekly", time, weekdays: [...new Set(days)] };
}

/** The fields for a trigger. One that was written as a custom expression stays one, even where a plain mode would do. */
export function whenOf(trigger: TriggerInput, fallbackZone: string, editorMode?: string | null): When {
  if ("cron" in trigger) {
    const { expression, timeZone } = trigger.cron;
    return {
      ...defaultWhen(timeZone ?? fallbackZone),
      expression,
      mode: "custom",
      ...(editorMode !== "custom" && plainMode(expression)),
    };
  }
  if ("businessDay" in trigger) {
    const { nth, time, timeZone } = trigger.businessDay;
    return { ...defaultWhen(timeZone ?? fallbackZone), mode: "businessDay", nth, time: time.padStart(5, "0") };
  }
  const when = defaultWhen(fallbackZone);
  if ("interval" in trigger && editorMode === "minutes")
    return { ...when, mode: "minutes", minuteStep: trigger.interval.every / minute, fromNow: true };
  if ("interval" in trigger)
    return { ...when, mode: "interval", every: trigger.interval.every, anchor: trigger.interval.anchor ?? null };
  if ("once" in trigger) return { ...when, mode: "once", at: toWallTime(trigger.once, fallbackZone) };
  return { ...when, mode: "event", event: trigger.event.name };
}

export interface WhenProps {
  when: When;
  onChange(patch: Partial<When>): void;
  /** What is wrong with the trigger, other than its zone. */
  error?: string;
}
