import { Alert, Grid, Group, ScrollArea, Stack, Text, Title } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import type { RunProps } from "@/features/runs/types";
import { capitalize } from "@/lib/errors";
import { formatDuration } from "@/lib/format";
import { ButtonLink } from "@/ui/links";
import { Markdown } from "@/ui/Markdown";
import { Section } from "@/ui/Section";
import { StatusBadge, statusColors, statusFill } from "@/ui/StatusBadge";
import { FlowGraph } from "./FlowGraph";
import type { Kind } from "./values";

const Steps = graphql(`
  query FlowRun($id: ID!) {
    run(id: $id) {
      flow {
        steps { key kind needs when unless inside status finished output message startedAt finishedAt }
      }
    }
  }
`);

/** The graph of a run's flow, with each step's state and the output of the chosen one. */
export default function FlowRunSection({ run, schedule }: RunProps) {
  const { t } = useTranslation("flows");
  const [{ data }] = useQuery({ query: Steps, variables: { id: run.id } });
  useLiveRefresh(RunChanged, { scheduleId: schedule.id }, Steps);
  const [chosen, choose] = useState<number>();
  const steps = data?.run?.flow?.steps ?? [];
  const notable = steps.findLastIndex(({ status }) => ["FAILED", "WAITING", "RUNNING"].includes(status));
  const selected = chosen ?? Math.max(notable, 0);
  const step = steps[selected];
  if (!step) return null;

  const took = step.startedAt && step.finishedAt && Date.parse(step.finishedAt) - Date.parse(step.startedAt);
  const facts = [
    t(`kind.${step.kind}`, step.kind),
    typeof took === "number" && formatDuration(took),
    step.inside && t("itemsDone", { count: step.finished }),
  ];
  return (
    <Section
      title={t("one")}
      actions={
        schedule.target.kind === "FLOW" &&
        schedule.target.name && (
          <ButtonLink to="/flows/$flowId" params={{ flowId: schedule.target.id }} variant="default" size="xs">
            {t("open")}
          </ButtonLink>
        )
      }
    >
      <Grid>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <FlowGraph
            steps={steps.map((one) => ({
              ...one,
              kind: one.kind as Kind,
              color: one.status === "PENDING" ? undefined : statusFill(one.status),
              detail: <StatusBadge status={one.status} size="sm" />,
            }))}
            selected={selected}
            onSelect={choose}
          />
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <Stack gap="xs" role="group" aria-label={t("stepNamed", { key: step.key })}>
            <Group gap="xs">
              <Title order={3}>{step.key}</Title>
              <Text size="xs" c="dimmed">
                {facts.filter(Boolean).join(" · ")}
              </Text>
            </Group>
            {step.message && <Alert color={statusColors[step.status]}>{capitalize(step.message)}</Alert>}
            {step.output ? (
              <ScrollArea.Autosize mah={560} viewportProps={{ tabIndex: 0 }}>
                <Markdown>{step.output}</Markdown>
              </ScrollArea.Autosize>
            ) : (
              !step.message && (
                <Text size="sm" c="dimmed">
                  {t(step.status === "SKIPPED" ? "wasSkipped" : "noOutput")}
                </Text>
              )
            )}
          </Stack>
        </Grid.Col>
      </Grid>
    </Section>
  );
}
