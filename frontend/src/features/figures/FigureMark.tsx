import { Box, Stack, Table, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { CodeBlock } from "@/ui/CodeBlock";
import { Dialog } from "@/ui/Dialog";
import type { Marks } from "@/ui/markdown/marks";
import classes from "./figures.module.css";
import type { Figure } from "./queries";

/** What makes `Markdown` show the figures of a result. */
export function marksOf(figures: readonly Figure[]): Marks {
  const written = figures.filter(({ inChart }) => inChart === null);
  return {
    texts: written.map(({ text }) => text),
    render: (index, text) => (written[index] ? <FigureMark figure={written[index]}>{text}</FigureMark> : text),
  };
}

/** A figure that opens its source. */
export function FigureMark({ figure, children }: { figure: Figure; children: ReactNode }) {
  const { t } = useTranslation("figures");
  const [open, setOpen] = useState(false);
  const status = t(`traced.${figure.status}`);
  return (
    <>
      <button
        type="button"
        className={classes.mark}
        data-status={figure.status}
        title={status}
        onClick={() => setOpen(true)}
      >
        {children}
      </button>
      {open && (
        <Dialog title={`${figure.text}: ${status}`} size="lg" onClose={() => setOpen(false)}>
          <Stack gap="sm">
            <Text size="sm" style={{ overflowWrap: "anywhere" }}>
              {figure.source ?? t("untracedHelp")}
            </Text>
            {figure.evidence && <Evidence {...figure.evidence} />}
            {figure.source && (
              <Text size="xs" c="dimmed">
                {t("caveat")}
              </Text>
            )}
          </Stack>
        </Dialog>
      )}
    </>
  );
}

function Evidence({ query, columns, rows, lit }: NonNullable<Figure["evidence"]>) {
  const { t } = useTranslation("figures");
  const cell = (text: string, row: number, column: number) =>
    lit.some(([r, c]) => r === row && c === column) ? <mark className={classes.lit}>{text}</mark> : text;
  return (
    <>
      {query && <CodeBlock maxHeight={160}>{query}</CodeBlock>}
      <Box style={{ overflowX: "auto" }} tabIndex={0}>
        <Table
          aria-label={t("rows")}
          data={{
            head: columns.length > 0 ? columns : undefined,
            body: rows.map((cells, row) => cells.map((text, column) => cell(text, row, column))),
          }}
        />
      </Box>
    </>
  );
}
