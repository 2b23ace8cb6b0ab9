import { List, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { capitalize } from "@/lib/errors";
import { type Change, isFields, referenceOf, type Step } from "@/lib/merge";

interface TheirChangesProps {
  changes: Change[];
  /** Data in which the names of ids are looked up. */
  sources: unknown[];
}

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

const shorten = (text: string) => (text.length > 200 ? `${text.slice(0, 200)}…` : text);

/** Lists what someone else changed while a form was open, and says which of it a save would undo. */
export function TheirChanges({ changes, sources }: TheirChangesProps) {
  const { t } = useTranslation();
  const names = collectNames(sources, new Map());
  const labels: Record<string, string> = t("stale.fields", { returnObjects: true });
  const levels: Record<string, string> = t("stale.levels", { returnObjects: true });

  function wordsFor(value: unknown): string {
    if (value === null || value === "") return t("none");
    if (typeof value === "boolean") return t(value ? "stale.on" : "stale.off");
    if (Array.isArray(value)) return value.map(wordsFor).join(", ");
    if (isFields(value)) {
      const filled = Object.entries(value).filter(([, inner]) => inner !== null && inner !== "");
      return filled.map(([key, inner]) => `${key}: ${wordsFor(inner)}`).join(", ");
    }
    const text = String(value);
    return names.get(text) ?? (Object.hasOwn(levels, text) ? levels[text] : undefined) ?? text;
  }

  function itemName(item: unknown): string {
    if (!isFields(item)) return wordsFor(item);
    return wordsFor(item.name || item.title || item.key || item.column || item.channelId || referenceOf(item) || item);
  }

  function stepName(step: Step, at: number, path: Step[]) {
    if ("item" in step) return shorten(itemName(step.item));
    const known = Object.hasOwn(labels, step.field) ? labels[step.field] : undefined;
    return (
      labelInForm(path.slice(0, at + 1)) ||
      known ||
      capitalize(step.field.replace(/\B[A-Z]/g, (c) => ` ${c.toLowerCase()}`))
    );
  }

  function sentence({ path, kind, value }: Change) {
    const what = path.map(stepName).join(" › ");
    const isField = path.slice(-1).some((step) => "field" in step);
    if (kind === "changed" || (kind === "added" && isField))
      return t("stale.changed", { what, value: shorten(wordsFor(value)) });
    return t(`stale.${kind}`, { what });
  }

  const list = (title: string, listed: Change[]) =>
    listed.length > 0 && (
      <div>
        <Text size="sm" fw={600}>
          {title}
        </Text>
        <List
          size="sm"
          aria-label={title}
          mah={200}
          style={{ overflowWrap: "anywhere", overflowY: "auto" }}
          tabIndex={0}
        >
          {[...new Set(listed.map(sentence))].map((text) => (
            <List.Item key={text}>{text}</List.Item>
          ))}
        </List>
      </div>
    );

  return (
    <Stack gap="xs">
      <Text size="sm">{t("stale.message")}</Text>
      {list(
        t("stale.kept"),
        changes.filter(({ lost }) => !lost),
      )}
      {list(
        t("stale.lost"),
        changes.filter(({ lost }) => lost),
      )}
    </Stack>
  );
}
