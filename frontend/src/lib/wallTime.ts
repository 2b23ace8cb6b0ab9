import { day } from "./format";

/** What a clock in the zone shows at an instant, read as if it were UTC. The browser's own zone plays no part. */
function onClock(instant: number, timeZone: string): number {
  const numeric = "numeric" as const;
  const fields = { year: numeric, month: numeric, day: numeric, hour: numeric, minute: numeric, second: numeric };
  const parts = new Intl.DateTimeFormat("en-US", { ...fields, hourCycle: "h23", timeZone }).formatToParts(instant);
  const part = (name: keyof typeof fields) => Number(parts.find(({ type }) => type === name)?.value);
  const shown = new Date(Date.UTC(2000, 0, 1, part("hour"), part("minute"), part("second")));
  return shown.setUTCFullYear(part("year"), part("month") - 1, part("day"));
}

/** What a clock in the zone shows at an instant, as the value of a `datetime-local` input. */
export function toWallTime(instant: string | number | null | undefined, timeZone: string): string {
  if (!instant) return "";
  const shown = onClock(new Date(instant).getTime(), timeZone);
  return new Date(shown).toISOString().slice(0, 16);
}

/**
 * The instant at which a clock in the zone shows `wall`; null while the input is incomplete. A date alone is its day's
 * start or end. A time that comes twice is the first, and one that is skipped is read by the offset before.
 */
export function fromWallTime(wall: string, timeZone: string, edge: "start" | "end" = "start"): string | null {
  const [date, time] = wall.split("T");
  const defaultTime = edge === "end" ? "23:59:59" : "00:00";
  const shown = Date.parse(`${date}T${time || defaultTime}Z`);
  if (!/^\d{4}-/.test(wall) || Number.isNaN(shown)) return null;

  // The zone's offset may change near that time, so the offsets of the day before and the day after are both tried.
  const offsetAt = (instant: number) => onClock(instant, timeZone) - instant;
  const byEarlierOffset = shown - offsetAt(shown - day);
  const byLaterOffset = shown - offsetAt(shown + day);
  const fits = (instant: number) => onClock(instant, timeZone) === shown;
  const onlyLaterFits = !fits(byEarlierOffset) && fits(byLaterOffset);
  return new Date(onlyLaterFits ? byLaterOffset : byEarlierOffset).toISOString();
}

/** Browsers list some zones only by the names that their cities had. */
const renamed: Record<string, string> = {
  "Asia/Calcutta": "Asia/Kolkata",
  "Europe/Kiev": "Europe/Kyiv",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "America/Godthab": "America/Nuuk",
  "Atlantic/Faeroe": "Atlantic/Faroe",
  "Africa/Asmera": "Africa/Asmara",
};

/** The options of a field for a zone, among them the one that it has. */
export function zoneOptions(chosen: string) {
  const zones = Intl.supportedValuesOf("timeZone").map((zone) => renamed[zone] ?? zone);
  return [...new Set(["UTC", chosen, ...zones])].map((value) => ({ value, label: value.replaceAll("_", " ") }));
}
