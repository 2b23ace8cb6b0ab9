import { Button, Group, Text } from "@mantine/core";
import { IconPlayerPlay, IconPlus } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { askToRun, RunNow } from "@/features/schedules/actions";
import type { TargetKind } from "@/features/schedules/types";
import { DataTable, NameCell } from "@/ui/DataTable";
import { ButtonLink, TextLink } from "@/ui/links";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";
import { runStatus, StatusBadge } from "@/ui/StatusBadge";

const Schedules = graphql(`
  query TargetSchedules($id: ID!, $language: String) {
    schedules(first: 20, filter: { targetId: $id }) {
      nodes {
        id name canEdit parameters hasAudience
        summary(language: $language)
        runNowBlocked { code }
        lastRun { id status alarm scheduledAt reason { code } }
      }
    }
  }
`);
/** The schedules that run a flow or a dashboard. */
export function TargetSchedules({ kind, id }: { kind: TargetKind; id: string }) {
  const { t, i18n } = useTranslation("targets");
  const navigate = useNavigate();
  const query = useQuery({ query: Schedules, variables: { id, language: i18n.language } });
  useLiveRefresh(ScheduleChanged, {}, Schedules);
  const runNow = useAction(RunNow);

  async function start(schedule: Parameters<typeof askToRun>[0]) {
    const asked = await askToRun(schedule);
    const started = asked && (await runNow.run(asked));
    if (started) await navigate({ to: "/runs/$runId", params: { runId: started.runNow.id } });
  }

  return (
    <Section
      title={t("schedules")}
      actions={
        <ButtonLink
          to="/scheduler/new"
          search={{ target: kind, targetId: id }}
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} aria-hidden />}
        >
          {t("schedule")}
        </ButtonLink>
      }
    >
      <QueryState query={query}>
        {({ schedules }) => (
          <DataTable
            plain
            label={t("schedules")}
            rows={schedules.nodes}
            empty={
              <Text size="sm" c="dimmed">
                {t("noSchedule")}
              </Text>
            }
            columns={[
              {
                header: t("name"),
                cell: (row) => (
                  <NameCell
                    name={
                      <TextLink to="/scheduler" search={{ schedule: row.id }}>
                        {row.name}
                      </TextLink>
                    }
                    detail={row.summary}
                  />
                ),
              },
              {
                header: t("lastRun"),
                visibleFrom: "sm",
                cell: ({ lastRun }) => (
                  <Group gap="xs" wrap="nowrap">
                    {lastRun && (
                      <TextLink to="/runs/$runId" params={{ runId: lastRun.id }} display="flex">
                        <StatusBadge status={runStatus(lastRun)} style={{ cursor: "pointer" }} />
                      </TextLink>
                    )}
                    <RelativeTime time={lastRun?.scheduledAt} />
                  </Group>
                ),
              },
            ]}
            actions={(row) =>
              row.canEdit &&
              !row.runNowBlocked && (
                <Button
                  variant="default"
                  size="xs"
                  leftSection={<IconPlayerPlay size={14} aria-hidden />}
                  onClick={() => start(row)}
                >
                  {t("runNow")}
                </Button>
              )
            }
          />
        )}
      </QueryState>
    </Section>
  );
}
