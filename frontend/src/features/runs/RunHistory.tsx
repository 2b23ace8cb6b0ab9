import { NativeSelect, Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import type { Schema } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { oneOf } from "@/lib/search";
import { usePages } from "@/lib/usePages";
import { Pager } from "@/ui/Pager";
import { Loading, QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { Runs } from "./queries";
import { RunList } from "./RunList";
import { statuses } from "./search";
import type { RunProps } from "./types";

const pageSize = 20;

interface OfSchedule {
  schedule: { id: string };
}

interface RunsWanted {
  scheduleId: string;
  first: number;
  status?: Schema<"RunStatus">;
  after?: string;
  parentId?: string;
}

function useRuns({ scheduleId, first, status, after, parentId }: RunsWanted) {
  useLiveRefresh(RunChanged, { scheduleId }, Runs);
  // Ticks that are stored ahead of their time are not history, unless the pending ones are asked for.
  return useQuery({
    query: Runs,
    variables: {
      first,
      after,
      filter: { scheduleId, parentId, statuses: status && [status], due: status !== "PENDING" || undefined },
    },
  });
}

export function LatestRuns({ schedule }: OfSchedule) {
  const { t } = useTranslation("runs");
  return (
    <QueryState query={useRuns({ scheduleId: schedule.id, first: 4 })} skeleton={<Loading rows={1} />}>
      {({ runs }) => <RunList runs={runs.nodes} empty={t("history.none")} />}
    </QueryState>
  );
}

/** The reports of one tick, one for each row of its audience. */
export function Parts({ run, schedule }: RunProps) {
  const { t } = useTranslation("runs");
  return (
    <Section title={t("parts.title")} description={t("parts.help")}>
      <RunHistory schedule={schedule} parentId={run.id} />
    </Section>
  );
}

export function RunHistory({ schedule, parentId }: OfSchedule & { parentId?: string }) {
  const { t } = useTranslation("runs");
  const [status, setStatus] = useState<Schema<"RunStatus">>();
  const pages = usePages(status ?? "");
  const query = useRuns({ scheduleId: schedule.id, first: pageSize, status, after: pages.after, parentId });
  return (
    <Stack gap="sm">
      <NativeSelect
        w={200}
        size="xs"
        aria-label={t("history.filter")}
        value={status ?? ""}
        onChange={(event) => setStatus(oneOf(event.currentTarget.value, statuses))}
        data={[
          { value: "", label: t("history.all") },
          ...statuses.map((value) => ({ value, label: t(`status.${value}`) })),
        ]}
      />
      <QueryState query={query}>
        {({ runs }) => (
          <>
            <RunList runs={runs.nodes} empty={status ? t("history.noMatch") : t("history.none")} />
            <Pager pages={pages} size={pageSize} page={runs} />
          </>
        )}
      </QueryState>
    </Stack>
  );
}
