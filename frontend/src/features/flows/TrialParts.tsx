import { Alert, Group, Paper, ScrollArea, Stack, Text, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Chart } from "@/features/reader/Chart";
import { capitalize } from "@/lib/errors";
import { Markdown } from "@/ui/Markdown";
import { StatusBadge, statusColors } from "@/ui/StatusBadge";
import type { StepTrial, Trial } from "./trial";

function Output({ children }: { children: string }) {
  return (
    <ScrollArea.Autosize mah={320} viewportProps={{ tabIndex: 0 }}>
      <Markdown>{children}</Markdown>
    </ScrollArea.Autosize>
  );
}

/** What one step gave in the last try. */
export function TriedStep({ tried }: { tried: StepTrial }) {
  const { t } = useTranslation("flows");
  const title = t("trial.ofStep", { key: tried.key });
  return (
    <Paper withBorder p="sm" mt="sm" role="group" aria-label={title}>
      <Stack gap="xs">
        <Group gap="xs">
          <Title order={3}>{title}</Title>
          <StatusBadge status={tried.status} size="sm" />
        </Group>
        {tried.message && <Alert color={statusColors[tried.status]}>{capitalize(tried.message)}</Alert>}
        {tried.svg && <Chart title={tried.output ?? ""} svg={tried.svg} />}
        {!tried.svg && tried.output && <Output>{tried.output}</Output>}
      </Stack>
    </Paper>
  );
}

/** The result of the last try, with all that keeps it from being the result of a run. */
export function TriedResult({ trial }: { trial: Trial }) {
  const { t } = useTranslation("flows");
  const remarks = trial.steps.filter(({ message }) => message);
  return (
    <Paper withBorder p="sm" role="group" aria-label={t("trial.result")}>
      <Stack gap="xs">
        <Title order={3}>{t("trial.result")}</Title>
        {trial.problem && <Alert color="red">{capitalize(trial.problem)}</Alert>}
        {!trial.problem &&
          remarks.map(({ key, message }) => (
            <Alert key={key} color="orange" p="xs">
              {key}: {message}
            </Alert>
          ))}
        {trial.result ? (
          <Output>{trial.result}</Output>
        ) : (
          <Text size="sm" c="dimmed">
            {t("trial.noResult")}
          </Text>
        )}
      </Stack>
    </Paper>
  );
}
