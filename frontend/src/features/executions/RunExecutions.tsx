import { Alert, NativeSelect, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { DevicesChanged } from "@/features/devices/queries";
import type { RunProps } from "@/features/runs/types";
import { Fact, Facts } from "@/ui/Facts";
import { TextLink } from "@/ui/links";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";
import { type Status, StatusBadge } from "@/ui/StatusBadge";
import { LiveLog } from "./LiveLog";
import { describeObstacle, ObstacleFields } from "./obstacle";

const Executions = graphql(
  `query RunExecutions($id: ID!) {
    run(id: $id) {
      executions {
        id step attempt status scriptId scriptName scriptVersion routedBy schedulerUserName
        deviceName runAsUserName account queuedUntil startedAt finishedAt exitCode lost notes
        wait { place obstacle { ...ObstacleFields } }
      }
    }
  }`,
  [ObstacleFields],
);

type Execution = NonNullable<ResultOf<typeof Executions>["run"]>["executions"][number];

const looks: Record<Schema<"ExecutionStatus">, Status> = {
  QUEUED: "WAITING",
  ASSIGNED: "PENDING",
  RUNNING: "RUNNING",
  COMPLETED: "COMPLETED",
  FAILED: "FAILED",
  CANCELLED: "CANCELLED",
};

/** Where a run's scripts ran or why they wait, with their logs. */
export default function RunExecutions({ run }: RunProps) {
  const { t } = useTranslation("executions");
  const [{ data }] = useQuery({ query: Executions, variables: { id: run.id } });
  const [chosen, setChosen] = useState<string>();
  const executions = data?.run?.executions ?? [];
  const live = ["PENDING", "WAITING", "RUNNING"].includes(run.status) || executions.some((e) => !e.finishedAt);
  useLiveRefresh(DevicesChanged, live ? {} : null, Executions);

  const execution = executions.find(({ id }) => id === chosen) ?? executions.at(-1);
  if (!execution) return null;
  return (
    <Section
      title={t("script")}
      actions={
        <>
          {executions.length > 1 && (
            <NativeSelect
              size="xs"
              aria-label={t("choose")}
              value={execution.id}
              onChange={(event) => setChosen(event.currentTarget.value)}
              data={executions.map(({ id, step, attempt }) => ({
                value: id,
                label: [step, t("attempt", { number: attempt })].filter(Boolean).join(" · "),
              }))}
            />
          )}
          <StatusBadge status={looks[execution.status]} />
        </>
      }
    >
      <Details execution={execution} />
      {execution.startedAt && <LiveLog key={execution.id} id={execution.id} ended={execution.finishedAt !== null} />}
      {execution.notes.map((note) => (
        <Text key={note} size="sm" c="orange">
          {note}
        </Text>
      ))}
    </Section>
  );
}

function Details({ execution }: { execution: Execution }) {
  const { t } = useTranslation("executions");
  const { wait, lost, exitCode, runAsUserName, account } = execution;
  return (
    <>
      {wait && (
        <Alert color="orange" role="status" title={t("place", { place: wait.place })}>
          {describeObstacle(wait.obstacle)}
        </Alert>
      )}
      {lost && (
        <Alert color="orange" role="status">
          {execution.status === "FAILED" && exitCode === null ? t("lost") : t("lostButBack")}
        </Alert>
      )}
      <Facts>
        <Fact label={t("script")}>
          <TextLink to="/scripts/$scriptId" params={{ scriptId: execution.scriptId }}>
            {t("scriptVersion", { name: execution.scriptName, number: execution.scriptVersion })}
          </TextLink>
        </Fact>
        <Fact label={t("through")}>{t(`routedBy.${execution.routedBy}`, { name: execution.schedulerUserName })}</Fact>
        {execution.deviceName && <Fact label={t("device")}>{execution.deviceName}</Fact>}
        {execution.deviceName && (
          <Fact label={t("runAs")}>{runAsUserName ? `${runAsUserName} (${account})` : t("runnersAccount")}</Fact>
        )}
        {wait && (
          <Fact label={t("givesUp")}>
            <RelativeTime time={execution.queuedUntil} />
          </Fact>
        )}
        {exitCode !== null && <Fact label={t("exitCode")}>{exitCode}</Fact>}
      </Facts>
    </>
  );
}
