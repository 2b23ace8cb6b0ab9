import { Alert, Badge, Box, Group, Paper, Stack, Table, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql } from "@/api/graphql";
import { formatDateTime, formatNumber } from "@/lib/format";
import { CodeBlock } from "@/ui/CodeBlock";

export const PinTrialFields = graphql(`
  fragment PinTrialFields on PinTrial {
    occasion scheduledAt parameters chartTitles problem
    results { step query columns rows count sameAsRun }
  }
`);

type Trial = FragmentOf<typeof PinTrialFields>;

/** What the queries of a pinned flow give for this tick, for an earlier one, and for another row of the audience. */
export function PinTrials({ trials }: { trials: Trial[] }) {
  const { t } = useTranslation("figures");
  return trials.map(({ occasion, scheduledAt, parameters, results, chartTitles, problem }) => (
    <Paper key={occasion} component="article" aria-label={t(`pin.${occasion}`)} withBorder p="sm">
      <Stack gap="xs" style={{ overflowWrap: "anywhere" }}>
        <div>
          <Text size="sm" fw={600}>
            {t(`pin.${occasion}`)}
          </Text>
          <Text size="xs" c="dimmed">
            {[formatDateTime(scheduledAt), ...Object.entries(parameters ?? {}).map((pair) => pair.join(": "))].join(
              " · ",
            )}
          </Text>
        </div>
        {results.map((result) => (
          <Result key={result.step} result={result} repeatsRun={occasion === "THIS_TICK"} />
        ))}
        {chartTitles.length > 0 && (
          <Text size="sm">{chartTitles.map((chart) => t("inChart", { chart })).join(", ")}</Text>
        )}
        {problem && <Alert color="red">{problem}</Alert>}
      </Stack>
    </Paper>
  ));
}

/** The run's own tick should give the run's rows, and any other occasion should not. */
function Result({ result, repeatsRun }: { result: Trial["results"][number]; repeatsRun: boolean }) {
  const { t } = useTranslation("figures");
  const { step, query, columns, rows, count, sameAsRun } = result;
  return (
    <Stack gap={4}>
      <CodeBlock maxHeight={100}>{query}</CodeBlock>
      {rows.length > 0 && (
        <Box role="group" aria-label={step} tabIndex={0} style={{ overflowX: "auto", whiteSpace: "nowrap" }}>
          <Table fz="xs" verticalSpacing={2} data={{ head: columns, body: rows }} />
        </Box>
      )}
      <Group gap="xs">
        <Text size="xs" c="dimmed">
          {t("pin.rows", { number: formatNumber(count) })}
        </Text>
        <Badge color={sameAsRun === repeatsRun ? "gray" : "orange"}>{t(sameAsRun ? "pin.same" : "pin.differs")}</Badge>
      </Group>
    </Stack>
  );
}
