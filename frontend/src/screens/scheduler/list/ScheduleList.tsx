import { Button, Checkbox, Paper, Table, VisuallyHidden } from "@mantine/core";
import { IconCalendarTime, IconSearchOff } from "@tabler/icons-react";
import { lazy, Suspense, useDeferredValue, useEffect } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged, ScheduleChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { maySchedule, useViewer } from "@/api/viewer";
import { usePages } from "@/lib/usePages";
import { EmptyState } from "@/ui/EmptyState";
import { ButtonLink } from "@/ui/links";
import { Pager } from "@/ui/Pager";
import { Loading, QueryState } from "@/ui/QueryState";
import { filterOf, isFiltered, noFilters } from "../search";
import { useSchedulerSearch } from "../useSchedulerSearch";
import classes from "./list.module.css";
import { type Row, RowFields, ScheduleRow } from "./ScheduleRow";
import { useSelection } from "./useSelection";

const BulkBar = lazy(() => import("./BulkBar"));

const pageSize = 25;

const Schedules = graphql(
  `
  query Schedules($first: Int, $after: Cursor, $filter: ScheduleFilter, $order: ScheduleOrder, $language: String) {
    schedules(first: $first, after: $after, filter: $filter, order: $order) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { ...RowFields }
    }
  }
`,
  [RowFields],
);

export function ScheduleList() {
  const { i18n } = useTranslation();
  const [search] = useSchedulerSearch();
  const list = { filter: filterOf(search), order: search.order };
  const listKey = JSON.stringify(list);
  const pages = usePages(listKey);
  const query = useQuery({
    query: Schedules,
    variables: { ...list, first: pageSize, after: pages.after, language: i18n.language },
  });
  useLiveRefresh(ScheduleChanged, {}, Schedules);
  useLiveRefresh(RunChanged, {}, Schedules);
  // In a burst of runs every row changes at once. Deferred, they render in slices, between which the page answers.
  const refreshed = useDeferredValue(query[0].data?.schedules.nodes);

  const [{ data, fetching }] = query;
  const emptied = pages.index > 0 && !fetching && data?.schedules.nodes.length === 0;
  useEffect(() => {
    if (emptied) pages.previous();
  });

  return (
    <QueryState query={query} skeleton={<Loading rows={6} />}>
      {({ schedules }) => (
        <>
          <ScheduleTable pageKey={listKey + pages.after} live={refreshed ?? schedules.nodes} />
          <Pager pages={pages} size={pageSize} page={schedules} />
        </>
      )}
    </QueryState>
  );
}

function ScheduleTable({ pageKey, live }: { pageKey: string; live: Row[] }) {
  const { t } = useTranslation("schedules");
  const { rows, selected, setSelected, toggle } = useSelection(pageKey, live);
  if (rows.length === 0) return <NoSchedules />;
  const all = selected.length === rows.length;
  return (
    <>
      <Paper withBorder className={classes.frame}>
        <Table aria-label={t("title")} layout="fixed" highlightOnHover horizontalSpacing="xs">
          <Table.Thead>
            <Table.Tr>
              <Table.Th w={34} pl="sm" pr={0}>
                <Checkbox
                  size="xs"
                  radius="sm"
                  aria-label={t("column.selectAll")}
                  checked={all}
                  indeterminate={!all && selected.length > 0}
                  onChange={() => setSelected(all ? [] : rows.map(({ id }) => id))}
                />
              </Table.Th>
              <Table.Th w={52} visibleFrom="xs">
                {t("column.on")}
              </Table.Th>
              <Table.Th>{t("column.schedule")}</Table.Th>
              <Table.Th w={176} visibleFrom="lg">
                {t("column.recent")}
              </Table.Th>
              <Table.Th w={140} visibleFrom="sm">
                {t("column.last")}
              </Table.Th>
              <Table.Th w={140} visibleFrom="sm">
                {t("column.next")}
              </Table.Th>
              <Table.Th w={76}>
                <VisuallyHidden>{t("actions")}</VisuallyHidden>
              </Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row) => (
              <ScheduleRow key={row.id} schedule={row} selected={selected.includes(row.id)} onSelect={toggle} />
            ))}
          </Table.Tbody>
        </Table>
      </Paper>
      <Suspense>
        {selected.length > 0 && (
          <BulkBar schedules={rows.filter(({ id }) => selected.includes(id))} onDone={() => setSelected([])} />
        )}
      </Suspense>
    </>
  );
}

function NoSchedules() {
  const { t } = useTranslation("schedules");
  const viewer = useViewer();
  const [search, change] = useSchedulerSearch();
  if (isFiltered(search)) {
    const back = search.only ? { only: undefined } : noFilters;
    return (
      <EmptyState
        icon={IconSearchOff}
        title={t("empty.noMatch")}
        action={
          <Button variant="default" onClick={() => change(back)}>
            {search.only ? t("empty.back") : t("empty.showAll")}
          </Button>
        }
      />
    );
  }
  return maySchedule(viewer) ? (
    <EmptyState
      icon={IconCalendarTime}
      title={t("empty.title")}
      description={t("empty.description")}
      action={
        <ButtonLink to="/scheduler/new" variant="light">
          {t("empty.create")}
        </ButtonLink>
      }
    />
  ) : (
    <EmptyState icon={IconCalendarTime} title={t("empty.title")} description={t("empty.notAllowed")} />
  );
}
