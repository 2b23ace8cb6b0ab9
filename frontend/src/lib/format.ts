import i18next from "i18next";

type Instant = string | number | Date;

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

/** The app's language, in the browser's regional form of it if there is one: en-GB keeps its 24-hour clock. */
export function locale(): string {
  const language = i18next.language ?? "en";
  const preferred = globalThis.navigator?.languages ?? [];
  // Some systems report tags such as en-US@posix, which Intl refuses.
  const regional = preferred.find((tag) => tag.startsWith(`${language}-`) && !tag.includes("@"));
  return regional ?? language;
}

export function browserTimeZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** Caches the formatters of one kind. Making one costs far more than using it, and a list formats hundreds of values. */
function formatters<Options, Format>(Kind: new (locale: string, options: Options) => Format) {
  const made = new Map<string, Format>();
  return (options: Options) => {
    const key = locale() + JSON.stringify(options);
    const format = made.get(key) ?? new Kind(locale(), options);
    made.set(key, format);
    return format;
  };
}

const dateFormat = formatters<Intl.DateTimeFormatOptions, Intl.DateTimeFormat>(Intl.DateTimeFormat);
const relativeFormat = formatters<Intl.RelativeTimeFormatOptions, Intl.RelativeTimeFormat>(Intl.RelativeTimeFormat);

/** Formats with any `Intl` options, in the app's language. */
export function formatInstant(instant: Instant, options: Intl.DateTimeFormatOptions): string {
  return dateFormat(options).format(new Date(instant));
}

export function formatDate(instant: Instant, timeZone?: string): string {
  return formatInstant(instant, { dateStyle: "medium", timeZone });
}

export function formatDateTime(instant: Instant, timeZone?: string): string {
  return formatInstant(instant, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23", timeZone });
}

/** With seconds and the zone. */
export function formatExact(instant: Instant, timeZone?: string): string {
  return formatInstant(instant, { dateStyle: "medium", timeStyle: "long", hourCycle: "h23", timeZone });
}

interface TimeUnit {
  name: Intl.RelativeTimeFormatUnit;
  size: number;
}

const seconds: TimeUnit = { name: "second", size: second };
const minutes: TimeUnit = { name: "minute", size: minute };
const hours: TimeUnit = { name: "hour", size: hour };
const days: TimeUnit = { name: "day", size: day };
const relativeUnits: TimeUnit[] = [
  { name: "year", size: 365 * day },
  { name: "month", size: 30 * day },
  days,
  hours,
  minutes,
];

/** "3 minutes ago", "in 2 days". */
export function formatRelative(instant: Instant, now: number): string {
  const distance = new Date(instant).getTime() - now;
  const unit = relativeUnits.find(({ size }) => Math.abs(distance) >= size) ?? seconds;
  // "Tomorrow" would be wrong for 30 hours from 23:00, so only "now" is spelled out.
  const format = relativeFormat({ numeric: unit === seconds ? "auto" : "always" });
  return format.format(Math.round(distance / unit.size), unit.name);
}

function formatUnit(value: number, unit: string) {
  return formatNumber(value, { style: "unit", unit, unitDisplay: "short", maximumFractionDigits: 1 });
}

/** "340 ms", "2.5 sec", "3 min 20 sec": the two largest units. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < second) return formatUnit(Math.round(milliseconds), "millisecond");
  if (milliseconds < minute) return formatUnit(milliseconds / second, "second");
  if (milliseconds < hour) return formatTwoUnits(milliseconds, minutes, seconds);
  if (milliseconds < day) return formatTwoUnits(milliseconds, hours, minutes);
  return formatTwoUnits(milliseconds, days, hours);
}

function formatTwoUnits(milliseconds: number, large: TimeUnit, small: TimeUnit): string {
  const head = formatUnit(Math.floor(milliseconds / large.size), large.name);
  const rest = Math.floor((milliseconds % large.size) / small.size);
  return rest ? `${head} ${formatUnit(rest, small.name)}` : head;
}

export function formatNumber(value: number, options?: Intl.NumberFormatOptions): string {
  return value.toLocaleString(locale(), options);
}

/** Keeps the fractions of a cent that one model call costs. */
export function formatMoney(amount: number, currency: string): string {
  return formatNumber(amount, { style: "currency", currency, maximumFractionDigits: Math.abs(amount) < 1 ? 4 : 2 });
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return formatNumber(bytes, { style: "unit", unit: "byte", unitDisplay: "long" });
  return bytes < 1e6 ? formatUnit(bytes / 1e3, "kilobyte") : formatUnit(bytes / 1e6, "megabyte");
}

/** A country's name from its ISO code. Any other code stays as it is. */
export function formatCountry(code: string): string {
  if (!/^[A-Z]{2}$/.test(code)) return code;
  return new Intl.DisplayNames(locale(), { type: "region" }).of(code) ?? code;
}

/** "a, b and c". */
export function formatList(items: string[]): string {
  return new Intl.ListFormat(locale()).format(items);
}
