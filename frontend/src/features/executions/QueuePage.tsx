import { Text } from "@mantine/core";
import { IconListNumbers, IconX } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { DevicesChanged } from "@/features/devices/queries";
import { confirm } from "@/ui/ConfirmDialog";
import { type Column, DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";
import { describeObstacle, ObstacleFields } from "./obstacle";

const Entry = graphql(
  `fragment QueueEntry on Execution {
    id scriptName priority deviceName runAsUserName createdAt startedAt queuedUntil
    wait { place obstacle { ...ObstacleFields } }
    run { id schedule { name canEdit } }
  }`,
  [ObstacleFields],
);
const Queue = graphql(
  `query ScriptQueue { scriptQueue { waitingCount running { ...QueueEntry } waiting { ...QueueEntry } } }`,
  [Entry],
);
const Cancel = graphql(`mutation CancelScriptRun($id: ID!) { cancelRun(id: $id) { id } }`);

type Row = FragmentOf<typeof Entry>;

export function QueuePage() {
  const { t } = useTranslation("executions");
  const query = useQuery({ query: Queue });
  useLiveRefresh(DevicesChanged, {}, Queue);
  const cancel = useAction(Cancel);

  const script: Column<Row> = {
    header: t("script"),
    cell: ({ scriptName, run }) => (
      <NameCell
        name={
          run ? (
            <TextLink to="/runs/$runId" params={{ runId: run.id }}>
              {scriptName}
            </TextLink>
          ) : (
            scriptName
          )
        }
        detail={run?.schedule.name ?? t("queue.notShared")}
      />
    ),
  };
  const running: Column<Row>[] = [
    script,
    { header: t("device"), cell: (row) => <NameCell name={row.deviceName} detail={row.runAsUserName} /> },
    {
      header: t("queue.started"),
      visibleFrom: "xs",
      cell: (row) => <RelativeTime time={row.startedAt} fallback={t("starting")} />,
    },
  ];
  const waiting: Column<Row>[] = [
    { header: t("queue.place"), width: 64, cell: (row) => row.wait?.place },
    script,
    { header: t("queue.why"), cell: (row) => describeObstacle(row.wait?.obstacle ?? null) },
    { header: t("priority"), visibleFrom: "md", align: "right", cell: (row) => row.priority },
    { header: t("queue.since"), visibleFrom: "sm", cell: (row) => <RelativeTime time={row.createdAt} /> },
    { header: t("givesUp"), visibleFrom: "md", cell: (row) => <RelativeTime time={row.queuedUntil} /> },
  ];

  function actions({ run }: Row) {
    if (!run?.schedule.canEdit) return null;
    const question = {
      title: t("queue.cancelTitle", { name: run.schedule.name }),
      message: t("queue.cancelMessage"),
      confirmLabel: t("queue.cancel"),
    };
    async function askToCancel(id: string) {
      const sure = await confirm(question);
      if (sure) await cancel.run({ id });
    }
    return <IconButton icon={IconX} label={t("queue.cancel")} onClick={() => askToCancel(run.id)} />;
  }

  function table(title: string, rows: Row[], columns: Column<Row>[], description?: string) {
    const empty = (
      <Text size="sm" c="dimmed">
        {t("none")}
      </Text>
    );
    return (
      <Section title={title} description={description}>
        <DataTable plain label={title} rows={rows} columns={columns} actions={actions} empty={empty} />
      </Section>
    );
  }

  return (
    <Page title={t("queue.title")} description={t("queue.intro")}>
      <QueryState query={query}>
        {({ scriptQueue: queue }) =>
          queue.running.length + queue.waitingCount === 0 ? (
            <EmptyState icon={IconListNumbers} title={t("queue.empty")} description={t("queue.emptyHint")} />
          ) : (
            <>
              {table(t("status.RUNNING"), queue.running, running)}
              {table(
                t("status.WAITING"),
                queue.waiting,
                waiting,
                queue.waitingCount > queue.waiting.length
                  ? t("queue.firstOf", { shown: queue.waiting.length, total: queue.waitingCount })
                  : undefined,
              )}
            </>
          )
        }
      </QueryState>
    </Page>
  );
}
