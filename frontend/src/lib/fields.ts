import { t } from "i18next";
import { formatDateTime, formatDuration } from "./format";

/** The name that people know a field of the API by, from its dotted path: "Notification 2 › Subject". */
export function fieldName(path: string): string {
  const names: string[] = [];
  for (const part of path.split(".")) {
    const spaced = part.replace(/Id(s?)$/, "$1").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
    if (/^\d+$/.test(part)) names.push(`${names.pop() ?? ""} ${Number(part) + 1}`);
    else if (!["policy", "calendar", "input", "action", "config"].includes(part))
      names.push(t(`field.${part}`, { defaultValue: spaced.charAt(0).toUpperCase() + spaced.slice(1) }));
  }
  return names.join(" › ");
}

/** A field's value as the API writes it, in the reader's terms. */
export function fieldValue(path: string, value: string): string {
  if (/(every|timeout|delay|jitter|grace)$/i.test(path) && /^[\d.e+]+$/.test(value))
    return formatDuration(Number(value));
  if (/(At|once)$/.test(path) && !Number.isNaN(Date.parse(value))) return formatDateTime(value);
  return value === "true" || value === "false" ? t(`switch.${value}`) : value;
}
