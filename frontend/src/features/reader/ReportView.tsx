import { Alert, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { marksOf } from "@/features/figures/FigureMark";
import type { Figure } from "@/features/figures/queries";
import { CodeBlock } from "@/ui/CodeBlock";
import { Disclosure } from "@/ui/Disclosure";
import { Markdown, MarkedText } from "@/ui/Markdown";
import { type Marks, shareMarks } from "@/ui/markdown/marks";
import { Chart } from "./Chart";
import { KeyNumbers } from "./KeyNumbers";
import type { Block, Report } from "./queries";
import { ReportTable } from "./ReportTable";
import classes from "./report.module.css";

// A result may have 5 MiB, and parsing that much Markdown would hold the page for many seconds.
const longestMarkdown = 100_000;

const toneColors = { INFO: "gray", WARNING: "orange", FAILURE: "red" };

interface ReportViewProps {
  report: Report;
  figures: readonly Figure[];
  /** A report with no heading of its own has this as its title, which the page says already. */
  scheduleName: string;
}

/** A run's report, with its figures marked. */
export function ReportView({ report: { title, subtitle, blocks }, figures, scheduleName }: ReportViewProps) {
  const ownTitle = title === scheduleName ? "" : title;
  const [titleMarks, ...blockMarks] = shareMarks(marksOf(figures), [ownTitle, ...blocks.map(wordsWithFigures)]);
  return (
    <div>
      {ownTitle && (
        <>
          <p className={classes.subtitle}>{subtitle}</p>
          <h3 className={classes.title}>
            <MarkedText marks={titleMarks}>{ownTitle}</MarkedText>
          </h3>
        </>
      )}
      <Blocks blocks={blocks} marks={blockMarks} />
    </div>
  );
}

/** The part of a block that a model may have written. */
function wordsWithFigures({ kind, title, text }: Block): string {
  if (kind === "HEADING" || kind === "CHART") return title;
  return kind === "TEXT" && text.length <= longestMarkdown ? text : "";
}

export function Blocks({ blocks, marks = [] }: { blocks: readonly Block[]; marks?: Marks[] }) {
  return (
    <div className={classes.blocks}>
      {blocks.map((block, place) => (
        <Framed key={place} block={block} marks={marks[place]} />
      ))}
    </div>
  );
}

interface BlockProps {
  block: Block;
  marks?: Marks;
}

function Framed({ block, marks }: BlockProps) {
  const { kind, title, text, wide } = block;
  if (kind === "NUMBERS") return <KeyNumbers numbers={block.numbers} />;
  if (kind === "HEADING") {
    return (
      <div>
        <h3 className={classes.heading}>
          <MarkedText marks={marks}>{title}</MarkedText>
        </h3>
        {text && <Text className={classes.aside}>{text}</Text>}
      </div>
    );
  }
  const isCard = title !== "" || kind === "TABLE" || kind === "CHART";
  return (
    <div className={isCard ? classes.card : undefined} data-wide={wide || !title || undefined}>
      {title && (
        <h3 className={classes.cardTitle}>
          <MarkedText marks={kind === "CHART" ? marks : undefined}>{title}</MarkedText>
        </h3>
      )}
      <Content block={block} marks={marks} />
    </div>
  );
}

function Content({ block: { kind, title, text, detail, tone, table, chart }, marks }: BlockProps) {
  const { t } = useTranslation("reader");
  if (kind === "NOTICE") {
    return (
      <Alert role="note" color={toneColors[tone ?? "INFO"]} p="sm">
        {text} {detail}
      </Alert>
    );
  }
  if (chart) {
    return (
      <>
        <Chart title={title} {...chart} />
        {table && (
          <Disclosure title={t("chartRows")} reveal={false}>
            <ReportTable title={title} table={table} />
          </Disclosure>
        )}
      </>
    );
  }
  if (table) return <ReportTable title={title} table={table} />;
  if (text.length > longestMarkdown) return <CodeBlock>{text}</CodeBlock>;
  return <Markdown marks={marks}>{text}</Markdown>;
}
