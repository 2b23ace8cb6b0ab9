import { Alert, Box, Group, Paper, Spoiler, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { useEffortInWords } from "@/features/agents/useEffortInWords";
import { FigureList } from "@/features/figures/FigureList";
import { marksOf } from "@/features/figures/FigureMark";
import { type Figure, FigureFields } from "@/features/figures/queries";
import { ReportFields } from "@/features/reader/queries";
import { Blocks, ReportView } from "@/features/reader/ReportView";
import { formatNumber } from "@/lib/format";
import { prettyJson } from "@/lib/json";
import { CodeBlock } from "@/ui/CodeBlock";
import { TextLink } from "@/ui/links";
import { Markdown } from "@/ui/Markdown";
import { RelativeTime } from "@/ui/RelativeTime";
import { StatusBadge } from "@/ui/StatusBadge";
import classes from "./conversation.module.css";

export const MessageFields = graphql(
  `
  fragment MessageFields on Message {
    id role text final failed createdAt
    toolCall { name arguments }
    run { id figures { ...FigureFields } plain origin effort { level source } reason { code message } usage { inputTokens outputTokens } attachments { kind } }
  }
`,
  [FigureFields],
);

const AnswerReport = graphql(
  `query AnswerReport($id: ID!) { run(id: $id) { report { ...ReportFields } schedule { name } } }`,
  [ReportFields],
);

export type Message = FragmentOf<typeof MessageFields>;

interface MessageItemProps {
  message: Message;
  /** Whether Belfry wrote it, in the user's role, to send an answer back to the model. */
  sendsBack: boolean;
}

export function MessageItem({ message, sendsBack }: MessageItemProps) {
  const { t } = useTranslation("conversations");
  const { role, text, toolCall, failed } = message;
  if (sendsBack) {
    return (
      <details className={classes.tool}>
        <summary>{t("sentBack")}</summary>
        <CodeBlock>{text}</CodeBlock>
      </details>
    );
  }
  if (role === "USER") {
    return (
      <Spoiler className={classes.prompt} maxHeight={160} showLabel={t("showMore")} hideLabel={t("showLess")} fz="sm">
        {text}
      </Spoiler>
    );
  }
  if (toolCall) {
    return (
      <details className={classes.tool}>
        <summary>
          <Text span size="sm" fw={550} ff="monospace" c="var(--mantine-color-text)" mr="xs">
            {toolCall.name}
          </Text>
          {failed && <StatusBadge status="FAILED" mr="xs" />}
          {toolCall.arguments}
        </summary>
        <Stack gap={4} mt="xs">
          <Text size="xs" c="dimmed">
            {t("arguments")}
          </Text>
          <CodeBlock>{prettyJson(toolCall.arguments) ?? toolCall.arguments}</CodeBlock>
          <Text size="xs" c="dimmed">
            {t("result")}
          </Text>
          <CodeBlock>{text}</CodeBlock>
        </Stack>
      </details>
    );
  }
  return message.final ? (
    <Result message={message} />
  ) : (
    <Box px="sm">
      <Answer text={text} />
    </Box>
  );
}

function Answer({ text, plain, figures = [] }: { text: string; plain?: boolean; figures?: Figure[] }) {
  const json = prettyJson(text);
  return json || plain ? <CodeBlock>{json ?? text}</CodeBlock> : <Markdown marks={marksOf(figures)}>{text}</Markdown>;
}

/** A run's answer. One with charts is shown as its report, which has each chart in its place. */
function FinalAnswer({ text, run }: Pick<Message, "text" | "run">) {
  const hasCharts = run?.attachments.some(({ kind }) => kind === "CHART");
  const [{ data }] = useQuery({ query: AnswerReport, variables: { id: run?.id ?? "" }, pause: !hasCharts });
  const answer = <Answer text={text} plain={run?.plain} figures={run?.figures} />;
  if (!run || !data?.run?.report) return answer;

  const { report, schedule } = data.run;
  const isProse = !run.plain && prettyJson(text) === null;
  if (isProse) return <ReportView report={report} figures={run.figures} scheduleName={schedule.name} />;
  return (
    <Stack gap="sm">
      {answer}
      <Blocks blocks={report.blocks.filter(({ kind }) => kind === "CHART")} />
    </Stack>
  );
}

function Result({ message: { text, failed, createdAt, run } }: { message: Message }) {
  const { t } = useTranslation("conversations");
  const effortInWords = useEffortInWords();
  const tokens = run?.usage && run.usage.inputTokens + run.usage.outputTokens;
  return (
    <Box component="article" mb="sm">
      {failed ? (
        <Alert color="red" role="note" icon={<IconAlertTriangle aria-hidden />} title={t("runFailed")}>
          {run?.reason?.message || text}
        </Alert>
      ) : (
        <Paper withBorder p="md">
          {run?.reason?.code === "nothing_to_report" ? (
            <Text size="sm" c="dimmed">
              {t("nothingToReport")}
            </Text>
          ) : (
            <FinalAnswer text={text} run={run} />
          )}
          <FigureList figures={run?.figures ?? []} />
        </Paper>
      )}
      <Group gap="sm" mt={4} px={4} fz="xs" c="dimmed">
        <RelativeTime time={createdAt} />
        {run?.origin === "TEST" && <span>{t("testRun")}</span>}
        {run?.effort && <span>{`${t("effort")}: ${effortInWords(run.effort)}`}</span>}
        {tokens ? <span>{t("tokens", { tokens: formatNumber(tokens) })}</span> : null}
        {run && (
          <TextLink to="/runs/$runId" params={{ runId: run.id }}>
            {t("openRun")}
          </TextLink>
        )}
      </Group>
    </Box>
  );
}
