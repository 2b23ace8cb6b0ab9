import { diffWordsWithSpace, structuredPatch } from "diff";
import { isFields } from "@/lib/changes";
import { withoutChartLines } from "@/ui/markdown/chartLines";

export interface Span {
  text: string;
  /** The words that differ from the line that this one replaces, or is replaced by. */
  changed: boolean;
}

export interface DiffLine {
  /** A gap stands for unchanged lines that are left out. */
  kind: "same" | "added" | "removed" | "gap";
  spans: Span[];
}

const kinds = { " ": "same", "+": "added", "-": "removed" } as const;
const giveUpAfter = 1_000;
const longestLineToMark = 5_000;

/** The changed lines with a few around them; null when the texts are too different to compare quickly. */
export function compare(before: string, after: string): DiffLine[] | null {
  const options = { context: 3, timeout: giveUpAfter, stripTrailingCr: true };
  const patch = structuredPatch("", "", `${before.trimEnd()}\n`, `${after.trimEnd()}\n`, "", "", options);
  if (!patch) return null;
  return patch.hunks.flatMap(({ oldStart, lines }): DiffLine[] => {
    const hunk = lines.map((line) => ({
      kind: kinds[line.charAt(0) as keyof typeof kinds],
      spans: [{ text: line.slice(1), changed: false }],
    }));
    markWords(hunk);
    return oldStart > 1 ? [{ kind: "gap", spans: [] }, ...hunk] : hunk;
  });
}

/** Pairs each run of removed lines with the added lines that follow it, and marks the words that differ. */
function markWords(lines: DiffLine[]) {
  let removed: DiffLine[] = [];
  for (const line of lines) {
    if (line.kind === "same") removed = [];
    if (line.kind === "removed") removed.push(line);
    const old = line.kind === "added" ? removed.shift() : undefined;
    const before = old?.spans[0]?.text;
    const after = line.spans[0]?.text;
    if (!old || !before || !after || before.length + after.length > longestLineToMark) continue;
    const words = diffWordsWithSpace(before, after, { maxEditLength: 60 });
    if (!words) continue;
    old.spans = words.filter((word) => !word.added).map((word) => ({ text: word.value, changed: word.removed }));
    line.spans = words.filter((word) => !word.removed).map((word) => ({ text: word.value, changed: word.added }));
  }
}

/** A run's result as text to compare. Structured data gets sorted keys, so that their order is no change. */
export function comparable({ result, data }: { result: string | null; data: unknown }): string {
  if (data === null || data === undefined) return withoutChartLines(result ?? "");
  return JSON.stringify(data, withSortedKeys, 2);
}

function withSortedKeys(_key: string, value: unknown) {
  if (!isFields(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, value[key]]));
}
