import dayjs from "dayjs";
import timezone from "dayjs/plugin/timezone";
import utc from "dayjs/plugin/utc";

dayjs.extend(utc);
dayjs.extend(timezone);

/** What a clock in the zone shows at an instant, as the value of a `datetime-local` input. */
export function toWallTime(instant: string | number | null | undefined, timeZone: string): string {
  return instant ? dayjs(instant).tz(timeZone).format("YYYY-MM-DDTHH:mm") : "";
}

/** The instant at which a clock in the zone shows `wall`; null while the input is incomplete. */
export function fromWallTime(wall: string, timeZone: string): string | null {
  return /^\d{4}-/.test(wall) ? dayjs.tz(wall, timeZone).toISOString() : null;
}
