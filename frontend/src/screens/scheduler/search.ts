import type { Schema } from "@/api/graphql";
import type { Zoom } from "@/features/timeline/types";
import { flag, isoDate, oneOf, text } from "@/lib/search";

export const states = ["ACTIVE", "PAUSED", "DEAD_LETTER", "ENDED"] as const;
export const sources = ["USER", "AGENT", "SYSTEM"] as const;
export const orders = ["CREATED", "UPDATED", "NAME"] as const;
export const counters = ["active", "running", "failures24h", "alarms", "deadLetter", "overdue", "notRunnable"] as const;
export type Counter = (typeof counters)[number];

/** The scheduler's view and filters, as they stand in the URL. */
export interface SchedulerSearch {
  view?: string;
  zoom?: Zoom;
  date?: string;
  q?: string;
  state?: (typeof states)[number];
  source?: (typeof sources)[number];
  owner?: string;
  tag?: string;
  infrastructure?: true;
  /** A health counter. It stands in for the other filters, which stay in the URL and so come back without it. */
  only?: Counter;
  order?: (typeof orders)[number];
  /** The schedule whose pane is open, and its tab. */
  schedule?: string;
  tab?: string;
}

export function parseSchedulerSearch(search: Record<string, unknown>): SchedulerSearch {
  return {
    view: text(search.view),
    zoom: oneOf(search.zoom, ["day", "week", "month"]),
    date: isoDate(search.date),
    q: text(search.q),
    state: oneOf(search.state, states),
    source: oneOf(search.source, sources),
    owner: text(search.owner),
    tag: text(search.tag),
    infrastructure: flag(search.infrastructure),
    only: oneOf(search.only, counters),
    order: oneOf(search.order, orders),
    schedule: text(search.schedule),
    tab: text(search.tab),
  };
}

const counted: Record<Counter, Schema<"ScheduleFilter">> = {
  active: { states: ["ACTIVE"], sources: ["USER", "AGENT"] },
  running: { running: true },
  failures24h: { failed24h: true },
  alarms: { alarm: true },
  deadLetter: { states: ["DEAD_LETTER"] },
  overdue: { overdue: true },
  notRunnable: { notRunnable: true },
};

export function filterOf({
  only,
  q,
  state,
  source,
  owner,
  tag,
  infrastructure,
}: SchedulerSearch): Schema<"ScheduleFilter"> {
  if (only) return counted[only];
  return {
    search: q,
    states: state && [state],
    sources: source && [source],
    ownerId: owner,
    tag,
    infrastructure: infrastructure || source === "SYSTEM",
  };
}

export const noFilters = {
  only: undefined,
  q: undefined,
  state: undefined,
  source: undefined,
  owner: undefined,
  tag: undefined,
} satisfies SchedulerSearch;

export function isFiltered(search: SchedulerSearch): boolean {
  return Object.keys(noFilters).some((key) => Reflect.get(search, key) !== undefined);
}
