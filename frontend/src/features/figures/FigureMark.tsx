import { Box, Stack, Table, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { CodeBlock } from "@/ui/CodeBlock";
import { Dialog } from "@/ui/Dialog";
import type { Marks } from "@/ui/markdown/marks";
import classes from "./figures.module.css";
import { type Figure, inDoubt } from "./queries";

/** What makes `Markdown` show the figures of a result. */
export function marksOf(figures: readonly Figure[]): Marks {
  const written = figures.filter(({ inChart }) => inChart === null);
  return {
    pieces: written,
    render: (index, text) => (written[index] ? <FigureMark figure={written[index]}>{text}</FigureMark> : text),
  };
}

/** A figure that opens its source. */
export function FigureMark({ figure, children }: { figure: Figure; children: ReactNode }) {
  const { t } = useTranslation("figures");
  const [open, setOpen] = useState(false);
  const status = t(`traced.${figure.status}`);
  const doubt = figure.note ?? (figure.status === "UNTRACED" && t("untracedHelp"));
  return (
    <>
      <button
        type="button"
        className={classes.mark}
        data-doubted={inDoubt(figure) || undefined}
        title={status}
        onClick={() => setOpen(true)}
      >
        {children}
        {inDoubt(figure) && <span className={classes.sign}>†</span>}
      </button>
      {open && (
        <Dialog title={`${figure.text}: ${status}`} size="lg" onClose={() => setOpen(false)}>
          <Stack gap="sm">
            {doubt && (
              <Text size="sm" style={{ overflowWrap: "anywhere" }}>
                {doubt}
              </Text>
            )}
            {figure.source && <Proof source={figure.source} cited={figure.cited} />}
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

function Proof({ source, cited }: { source: string; cited: boolean }) {
  const { t } = useTranslation("figures");
  return (
    <>
      <Text size="sm" style={{ overflowWrap: "anywhere" }}>
        {cited ? t("cited") : source}
      </Text>
      {cited && <CodeBlock maxHeight={160}>{source}</CodeBlock>}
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
