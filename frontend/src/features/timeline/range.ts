import dayjs from "dayjs";
import type { Schema } from "@/api/graphql";
import { browserTimeZone, formatInstant, locale, minute } from "@/lib/format";
import type { Zoom } from "./types";

/** A day, week or month in the browser's zone. */
export interface Range {
  zoom: Zoom;
  /** Any day in it, such as 2027-03-14. */
  date: string;
}

export function dateOf(instant: string | number): string {
  return dayjs(instant).format("YYYY-MM-DD");
}

export function windowOf({ zoom, date }: Range): Schema<"TimelineWindowInput"> {
  return { zoom: ({ day: "DAY", week: "WEEK", month: "MONTH" } as const)[zoom], date, timeZone: browserTimeZone() };
}

export function shift({ zoom, date }: Range, by: number): string {
  return dayjs(date).add(by, zoom).format("YYYY-MM-DD");
}

/** Monday is 0. */
export function weekday(instant: string | number): number {
  return (dayjs(instant).day() + 6) % 7;
}

export function titleOf({ zoom, date }: Range): string {
  const noon = dayjs(date).hour(12);
  if (zoom === "day") return formatInstant(noon.toDate(), { dateStyle: "full" });
  if (zoom === "month") return formatInstant(noon.toDate(), { month: "long", year: "numeric" });
  const monday = noon.subtract(weekday(date), "day");
  return new Intl.DateTimeFormat(locale(), { dateStyle: "medium" }).formatRange(
    monday.toDate(),
    monday.add(6, "day").toDate(),
  );
}

export function clock(instant: string | number): string {
  return formatInstant(instant, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}

/** The instants at which an axis has a line: each hour of a day, else each midnight. They follow the real clock. */
export function gridLines(zoom: Zoom, start: number, end: number): number[] {
  const lines = [start];
  for (let at = start + 15 * minute; at < end; at += 15 * minute) {
    const time = new Date(at);
    const startsHour = time.getMinutes() === 0;
    const startsDay = time.getDate() !== new Date(at - 1).getDate();
    if (zoom === "day" ? startsHour : startsDay) lines.push(at);
  }
  return lines;
}

/** How far along a span an instant lies, as a CSS percentage. */
export function scale(start: string, end: string) {
  const from = Date.parse(start);
  const length = Date.parse(end) - from;
  return (instant: string | number) => {
    const share = (new Date(instant).getTime() - from) / length;
    return Math.min(Math.max(share, 0), 1) * 100;
  };
}
