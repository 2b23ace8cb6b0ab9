import { Text } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import { compare } from "./diff";
import classes from "./TextDiff.module.css";

const shownLines = 2_000;
const signs = { same: " ", added: "+", removed: "−", gap: "⋯" };
const elements = { same: "div", added: "ins", removed: "del", gap: "div" } as const;

/** How one text differs from another, line by line. */
export function TextDiff({ before, after }: { before: string; after: string }) {
  const { t } = useTranslation("history");
  const lines = useMemo(() => compare(before, after), [before, after]);
  const note = (text: string) => (
    <Text size="sm" c="dimmed">
      {text}
    </Text>
  );
  if (!lines) return note(t("diff.tooDifferent"));
  if (lines.length === 0) return note(t("diff.same"));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <figure className={classes.diff} tabIndex={0} aria-label={t("diff.label")}>
        {lines.slice(0, shownLines).map(({ kind, spans }, row) => {
          const Line = elements[kind];
          return (
            <Line key={row} data-sign={signs[kind]}>
              {spans.map(({ text, changed }, column) => (changed ? <mark key={column}>{text}</mark> : text))}
            </Line>
          );
        })}
      </figure>
      {lines.length > shownLines && note(t("diff.cut", { shown: shownLines }))}
    </>
  );
}
