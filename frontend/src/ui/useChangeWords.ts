import { useTranslation } from "react-i18next";
import type { Difference, Fields, Step } from "@/lib/changes";
import { fieldsIn, fromDifference, isFields } from "@/lib/changes";
import { spellOut } from "@/lib/fields";
import { formatDuration } from "@/lib/format";

/** The id of the thing that an item refers to. */
function referenceOf(item: Fields): unknown {
  const userId = isFields(item.user) ? item.user.id : undefined;
  return item.id ?? item.poolId ?? item.deviceId ?? item.mcpServerId ?? userId;
}

/** The fields that hold milliseconds. */
const durations = [
  "afterWindow",
  "approvalTimeout",
  "duration",
  "every",
  "grace",
  "jitter",
  "lostAfter",
  "panelTimeout",
  "queueTimeout",
  "remindEvery",
  "retryDelay",
  "timeout",
];

/** An id says nothing to a reader, so it is shown by its name or not at all. */
const idPattern = /^[a-z]+_[0-9a-z]{26}$/;

function collectNames(value: unknown, names: Map<unknown, string>) {
  if (typeof value !== "object" || value === null) return names;
  if (isFields(value) && typeof value.name === "string" && referenceOf(value))
    names.set(referenceOf(value), value.name);
  for (const inner of Object.values(value)) collectNames(inner, names);
  return names;
}

/** The label that the open form gives a field. Mantine marks each input with its path. */
function labelInForm(path: Step[]) {
  if (!path.every((step) => "field" in step)) return undefined;
  const selector = `[data-path="${CSS.escape(path.map(({ field }) => field).join("."))}"]`;
  const input = [...document.querySelectorAll<HTMLInputElement>(selector)].at(-1);
  const label = input?.labels?.[0];
  // After its first text, a label may have an asterisk or a description.
  return label && document.createTreeWalker(label, NodeFilter.SHOW_TEXT).nextNode()?.textContent;
}

const joined = (parts: string[]) => parts.filter(Boolean).join(", ");

const shorten = (text: string) => (text.length > 200 ? `${text.slice(0, 200)}…` : text);

/** Puts differences into words. `nameOf` names what changed, and `sentence` also says how. */
export function useChangeWords(sources: unknown[]) {
  const { t } = useTranslation();
  const names = collectNames(sources, new Map());
  const labels: Record<string, string> = t("stale.fields", { returnObjects: true });
  const levels: Record<string, string> = t("stale.levels", { returnObjects: true });

  /** Empty for an id whose name is not known. `field` is the one that holds the value. */
  function wordsFor(value: unknown, field = ""): string {
    if (value === null || value === "") return t("none");
    if (typeof value === "boolean") return t(value ? "stale.on" : "stale.off");
    if (typeof value === "number" && durations.includes(field)) return formatDuration(value);
    if (Array.isArray(value)) return joined(value.map((item) => wordsFor(item)));
    if (isFields(value)) {
      const filled = Object.entries(value).filter(([, inner]) => inner !== null && inner !== "");
      return joined(filled.map(([key, inner]) => wordsFor(inner, key)));
    }
    const text = String(value);
    if (idPattern.test(text)) return names.get(text) ?? "";
    const level = Object.hasOwn(levels, text) ? levels[text] : undefined;
    return names.get(text) ?? level ?? text;
  }

  function itemName(item: unknown, path: Step[]): string {
    // A row of an audience may have any columns, and its name alone need not tell it from the others.
    if (!isFields(item) || fieldsIn(path).includes("audienceRows")) return wordsFor(item);
    if (fieldsIn(path).at(-1) === "notifications" && !item.channelId) return t("stale.ownAddress");
    return wordsFor(item.name || item.title || item.key || item.column || item.channelId || referenceOf(item) || item);
  }

  function stepName(step: Step, at: number, path: Step[]) {
    if ("item" in step) return shorten(itemName(step.item, path));
    const known = Object.hasOwn(labels, step.field) ? labels[step.field] : undefined;
    return labelInForm(path.slice(0, at + 1)) || known || spellOut(step.field);
  }

  const nameOf = ({ path }: Difference) => path.map(stepName).filter(Boolean).join(" › ");

  function sentence(change: Difference) {
    const { path, kind, before, after } = change;
    const what = nameOf(change);
    if (kind !== "changed") return t(`stale.${kind}`, { what });
    const now = wordsFor(after, fieldsIn(path).at(-1));
    if (now === "") return t("stale.changedUnnamed", { what });
    const value = typeof after === "number" ? now : shorten(fromDifference(wordsFor(before), now));
    return t("stale.changed", { what, value });
  }

  return { nameOf, sentence };
}
