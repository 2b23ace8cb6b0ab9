import { Button, Group } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy, IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { FigureList } from "@/features/figures/FigureList";
import { Chart } from "@/features/reader/Chart";
import { Blocks, ReportView } from "@/features/reader/ReportView";
import { formatBytes } from "@/lib/format";
import { prettyJson } from "@/lib/json";
import { CodeBlock } from "@/ui/CodeBlock";
import { IconButton } from "@/ui/IconButton";
import { withoutChartLines } from "@/ui/markdown/chartLines";
import { Section } from "@/ui/Section";
import type { Run } from "./queries";

/** The result as it is copied, and as it is shown if it is no prose. A structured answer is indented JSON. */
function textOf({ result, dataText, plain }: Run): string {
  if (!result) return "";
  const looksLikeJson = /^\s*(```|[[{])/.test(result);
  if (dataText && looksLikeJson) return prettyJson(dataText) ?? result;
  return plain ? result : withoutChartLines(result);
}

export function RunResult({ run }: { run: Run }) {
  const { t } = useTranslation("runs");
  const { copy, copied } = useClipboard();
  if (!run.result && run.attachments.length === 0) return null;
  const text = textOf(run);

  return (
    <Section
      title={t("result")}
      actions={
        text && (
          <IconButton
            icon={copied ? IconCheck : IconCopy}
            label={copied ? t("copied") : t("copy")}
            onClick={() => copy(text)}
          />
        )
      }
    >
      <Content run={run} text={text} />
      <FigureList figures={run.figures} />
      <Files run={run} />
    </Section>
  );
}

function Content({ run: { report, plain, figures, attachments, schedule }, text }: { run: Run; text: string }) {
  const isProse = !plain && prettyJson(text) === null;
  if (report && isProse) return <ReportView report={report} figures={figures} scheduleName={schedule.name} />;

  const charts = report?.blocks.filter(({ kind }) => kind === "CHART") ?? [];
  // A run that has not completed has no report, but may have drawn charts.
  const pictures = report ? [] : attachments.filter(({ kind }) => kind === "CHART");
  return (
    <>
      {text && <CodeBlock>{text}</CodeBlock>}
      {charts.length > 0 && <Blocks blocks={charts} />}
      {pictures.map(({ id, title, url }) => (
        <Chart key={id} title={title} imageUrl={url} />
      ))}
    </>
  );
}

function Files({ run: { attachments, reportFiles } }: { run: Run }) {
  const { t } = useTranslation("runs");
  const stored = attachments.filter(({ kind }) => kind !== "CHART");
  const files: { name: string; url: string; size?: number }[] = [...reportFiles, ...stored];
  if (files.length === 0) return null;
  return (
    <Group gap="xs" role="group" aria-label={t("files")}>
      {files.map(({ name, url, size }) => (
        <Button
          key={url}
          component="a"
          href={url}
          download={name}
          title={size === undefined ? undefined : formatBytes(size)}
          variant="default"
          size="xs"
          h="auto"
          py={7}
          styles={{ label: { whiteSpace: "normal", overflowWrap: "anywhere", textAlign: "left", lineHeight: 1.2 } }}
          leftSection={<IconDownload size={14} aria-hidden />}
        >
          {name}
        </Button>
      ))}
    </Group>
  );
}
