import { t } from "i18next";
import { formatDateTime, formatDuration } from "./format";

/** Fields that only group others. A form does not show them, so a name leaves them out. */
const wrappers = ["policy", "calendar", "input", "action", "config"];

/** A field's own name as words, for one that has no translation: `databaseId` gives "Database". */
export function spellOut(field: string): string {
  const withoutId = field.replace(/Id(s?)$/, "$1");
  const spaced = withoutId.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

/** The name that people know a field of the API by, from its dotted path: "Notification 2 › Subject". */
export function fieldName(path: string): string {
  const names: string[] = [];
  for (const part of path.split(".")) {
    if (wrappers.includes(part)) continue;
    const isIndex = /^\d+$/.test(part);
    if (isIndex) {
      const list = names.pop() ?? "";
      names.push(`${list} ${Number(part) + 1}`);
    } else {
      names.push(t(`field.${part}`, { defaultValue: spellOut(part) }));
    }
  }
  return names.join(" › ");
}

/** A field's value as the API writes it, in the reader's terms. */
export function fieldValue(path: string, value: string): string {
  const isDuration = /(every|timeout|delay|jitter|grace)$/i.test(path) && /^[\d.e+]+$/.test(value);
  if (isDuration) return formatDuration(Number(value));
  const isTime = /(At|once)$/.test(path) && !Number.isNaN(Date.parse(value));
  if (isTime) return formatDateTime(value);
  if (value === "true" || value === "false") return t(`switch.${value}`);
  return value;
}
