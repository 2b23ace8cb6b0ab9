import { Button, Checkbox, Group, NativeSelect, Text, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { ScheduleTags } from "@/features/schedules/queries";
import { oneOf } from "@/lib/search";
import { usePages } from "@/lib/usePages";
import { DataTable } from "@/ui/DataTable";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { Pager } from "@/ui/Pager";
import { QueryState } from "@/ui/QueryState";
import { Reason } from "./describe";
import { Runs } from "./queries";
import { SelectableRuns } from "./SelectableRuns";
import { filterOf, type RunsSearch, statuses } from "./search";

const Causes = graphql(`
  query FailureCauses($filter: RunFilter) { failureCauses(filter: $filter) { id reason { code message } runs schedules } }
`);

const pageSize = 50;
const firstCauses = 6;

export function RunsPage() {
  const { t } = useTranslation("runs");
  const search = useSearch({ from: "/_app/runs/" });
  const filter = filterOf(search);
  const pages = usePages(JSON.stringify(search));
  const query = useQuery({ query: Runs, variables: { first: pageSize, after: pages.after, filter } });
  const [{ data }] = useQuery({ query: Causes, variables: { filter: { ...filter, restarted: false } } });
  // A search reads every result, which is too much to repeat at each run.
  useLiveRefresh(RunChanged, search.q ? null : {}, Runs, Causes);
  const causes = data?.failureCauses ?? [];
  const [causesShown, setCausesShown] = useState(firstCauses);

  return (
    <Page title={t("page.runs")} description={t("all.intro")}>
      <Filters search={search} />
      {causes.length > 0 && (
        <DataTable
          label={t("all.causes")}
          rows={causes.slice(0, causesShown)}
          columns={[
            {
              header: t("all.causes"),
              cell: ({ id, reason, runs }) => (
                <Text inherit lineClamp={2} style={{ overflowWrap: "anywhere" }}>
                  {runs > 1 && `${t("all.latest")} `}
                  <TextLink to="/runs" search={{ ...search, status: "FAILED", cause: id }}>
                    <Reason reason={reason} />
                  </TextLink>
                </Text>
              ),
            },
            { header: t("page.runs"), align: "right", width: 90, cell: (cause) => cause.runs },
            {
              header: t("page.schedules"),
              align: "right",
              width: 110,
              visibleFrom: "sm",
              cell: (cause) => cause.schedules,
            },
          ]}
        />
      )}
      {causes.length > causesShown && (
        <Group>
          <Button variant="subtle" size="xs" onClick={() => setCausesShown(causesShown + pageSize)}>
            {t("all.moreCauses", { number: causes.length - causesShown })}
          </Button>
        </Group>
      )}
      <QueryState query={query}>
        {({ runs }) => (
          <>
            <SelectableRuns runs={runs.nodes} />
            <Pager pages={pages} size={pageSize} page={runs} />
          </>
        )}
      </QueryState>
    </Page>
  );
}

function Filters({ search }: { search: RunsSearch }) {
  const { t } = useTranslation("runs");
  const navigate = useNavigate();
  const [{ data }] = useQuery({ query: ScheduleTags });
  const set = (patch: RunsSearch) => navigate({ to: "/runs", search: { ...search, ...patch }, replace: true });
  const [words, setWords] = useState(search.q ?? "");
  const find = useDebouncedCallback((q: string) => set({ q: q.trim() || undefined }), 300);
  return (
    <Group gap="xs" align="flex-end">
      <TextInput
        type="search"
        flex="1 1 220px"
        label={t("all.search")}
        leftSection={<IconSearch size={16} aria-hidden />}
        value={words}
        onChange={({ currentTarget: { value } }) => {
          setWords(value);
          find(value);
        }}
      />
      <NativeSelect
        label={t("history.filter")}
        value={search.status ?? ""}
        onChange={(event) => set({ status: oneOf(event.currentTarget.value, statuses), cause: undefined })}
        data={[
          { value: "", label: t("history.all") },
          ...statuses.map((value) => ({ value, label: t(`status.${value}`) })),
        ]}
      />
      <NativeSelect
        label={t("tag")}
        value={search.tag ?? ""}
        onChange={(event) => set({ tag: event.currentTarget.value || undefined })}
        data={[{ value: "", label: t("anyTag") }, ...(data?.scheduleTags ?? [])]}
      />
      {(["from", "to"] as const).map((edge) => (
        <TextInput
          key={edge}
          type="date"
          max="9999-12-31"
          label={t(`field.${edge}`)}
          defaultValue={search[edge]}
          onChange={(event) => set({ [edge]: event.currentTarget.value || undefined })}
        />
      ))}
      <Checkbox
        mb={8}
        label={t("all.quiet")}
        checked={search.quiet ?? false}
        onChange={(event) => set({ quiet: event.currentTarget.checked || undefined })}
      />
      {search.cause && (
        <Button variant="subtle" onClick={() => set({ cause: undefined })}>
          {t("all.anyCause")}
        </Button>
      )}
    </Group>
  );
}
