import { day } from "@/lib/format";

/** The month of an instant in UTC, like 2027-02, moved by a number of months. */
export function monthOf(instant: string | number, moved = 0): string {
  const date = new Date(instant);
  return new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + moved)).toISOString().slice(0, 7);
}

/** Every day of a month, like 2027-02-01. */
export function daysOf(month: string): string[] {
  const first = Date.parse(month);
  const length = (Date.parse(monthOf(month, 1)) - first) / day;
  return Array.from({ length }, (_, index) => new Date(first + index * day).toISOString().slice(0, 10));
}
