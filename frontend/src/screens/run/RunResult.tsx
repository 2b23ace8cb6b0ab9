import { Anchor, Button, Group, Text } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy, IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { FigureList } from "@/features/figures/FigureList";
import { marksOf } from "@/features/figures/FigureMark";
import { formatBytes } from "@/lib/format";
import { prettyJson } from "@/lib/json";
import { CodeBlock } from "@/ui/CodeBlock";
import { IconButton } from "@/ui/IconButton";
import { Markdown } from "@/ui/Markdown";
import { Section } from "@/ui/Section";
import type { Run } from "./queries";

// A result may have 5 MiB, and parsing that much Markdown would hold the page for many seconds.
const longestMarkdown = 100_000;

const chartStyle = { maxWidth: "min(100%, 720px)", borderRadius: "var(--mantine-radius-md)" };

/** The result as it is shown and copied. A structured answer is shown as indented JSON. */
function shownText(result: string | null, dataText: string | null): string {
  if (!result) return "";
  const looksLikeJson = /^\s*(```|[[{])/.test(result);
  if (!dataText || !looksLikeJson) return result;
  return prettyJson(dataText) ?? result;
}

export function RunResult({ run: { result, dataText, plain, attachments, figures, reportFiles } }: { run: Run }) {
  const { t } = useTranslation("runs");
  const { copy, copied } = useClipboard();
  if (!result && attachments.length === 0) return null;
  const text = shownText(result, dataText);
  const prose = !plain && prettyJson(text) === null && text.length <= longestMarkdown;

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
      {text && (prose ? <Markdown marks={marksOf(figures)}>{text}</Markdown> : <CodeBlock>{text}</CodeBlock>)}
      {attachments.map(({ id, kind, name, title, size, url }) =>
        kind === "CHART" ? (
          <img key={id} src={url} alt={title || name} style={chartStyle} />
        ) : (
          <Group key={id} gap={6}>
            <IconDownload size={16} aria-hidden />
            <Anchor href={url} download={name} size="sm">
              {name}
            </Anchor>
            <Text span size="xs" c="dimmed">
              {formatBytes(size)}
            </Text>
          </Group>
        ),
      )}
      <FigureList figures={figures} />
      {reportFiles.length > 0 && (
        <Group gap="xs" role="group" aria-label={t("files")}>
          {reportFiles.map(({ name, url }) => (
            <Button
              key={url}
              component="a"
              href={url}
              download={name}
              variant="default"
              size="xs"
              leftSection={<IconDownload size={14} aria-hidden />}
            >
              {name}
            </Button>
          ))}
        </Group>
      )}
    </Section>
  );
}
