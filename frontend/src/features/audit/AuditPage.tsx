import { Button, Group, Text, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconDownload, IconFileSearch, IconHistory, IconSearch } from "@tabler/icons-react";
import { getRouteApi } from "@tanstack/react-router";
import dayjs from "dayjs";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { capitalize } from "@/lib/errors";
import { usePages } from "@/lib/usePages";
import { CodeBlock } from "@/ui/CodeBlock";
import { DataTable, NameCell } from "@/ui/DataTable";
import { Dialog } from "@/ui/Dialog";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { Pager } from "@/ui/Pager";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";

const AuditLog = graphql(`
  query AuditLog($filter: AuditFilter, $after: Cursor) {
    auditLog(filter: $filter, after: $after) {
      nodes { id createdAt actorEmail via action sentence resourceId resourceName details }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const route = getRouteApi("/_app/settings/audit");

export function AuditPage() {
  const { t } = useTranslation("audit");
  const search = route.useSearch();
  const navigate = route.useNavigate();
  const change = (patch: typeof search) => navigate({ search: (old) => ({ ...old, ...patch }), replace: true });
  const searchFor = useDebouncedCallback((q: string) => change({ q: q || undefined }), 250);
  // The day of `to` is included, so the range ends at the start of the next.
  const filter = { search: search.q, from: startOfDay(search.from, 0), to: startOfDay(search.to, 1) };
  const pages = usePages(JSON.stringify(filter));
  const query = useQuery({ query: AuditLog, variables: { filter, after: pages.after } });
  const [shown, setShown] = useState<{ action: string; details: unknown }>();
  const given = Object.entries(filter).filter((entry): entry is [string, string] => entry[1] !== undefined);

  return (
    <Page
      title={t("title")}
      description={t("hint")}
      actions={
        <Button
          component="a"
          href={`/export/audit.csv?${new URLSearchParams(given)}`}
          download
          variant="default"
          leftSection={<IconDownload size={16} aria-hidden />}
        >
          {t("export")}
        </Button>
      }
    >
      <Group gap="xs" align="flex-end">
        <TextInput
          type="search"
          label={t("search")}
          placeholder={t("searchHint")}
          leftSection={<IconSearch size={16} aria-hidden />}
          defaultValue={search.q}
          onChange={(event) => searchFor(event.currentTarget.value)}
          flex="1 1 220px"
        />
        {(["from", "to"] as const).map((bound) => (
          <TextInput
            key={bound}
            type="date"
            label={t(bound)}
            value={search[bound] ?? ""}
            onChange={(event) => change({ [bound]: event.currentTarget.value || undefined })}
          />
        ))}
      </Group>
      <QueryState query={query}>
        {({ auditLog }) => (
          <>
            <DataTable
              label={t("title")}
              rows={auditLog.nodes}
              columns={[
                {
                  header: t("what"),
                  cell: (entry) => (
                    <>
                      <Text size="sm" style={{ overflowWrap: "anywhere" }}>
                        {capitalize(entry.sentence)}
                      </Text>
                      <Text size="xs" c="dimmed" hiddenFrom="sm" style={{ overflowWrap: "anywhere" }}>
                        {entry.actorEmail} · <RelativeTime time={entry.createdAt} />
                      </Text>
                    </>
                  ),
                },
                {
                  header: t("who"),
                  visibleFrom: "sm",
                  cell: (entry) => (
                    <NameCell name={entry.actorEmail || "—"} detail={t(`via.${entry.via}`, entry.via)} />
                  ),
                },
                { header: t("when"), visibleFrom: "sm", cell: (entry) => <RelativeTime time={entry.createdAt} /> },
              ]}
              actions={(entry) =>
                entry.details !== null && (
                  <IconButton icon={IconFileSearch} label={t("details")} onClick={() => setShown(entry)} />
                )
              }
              empty={<EmptyState icon={IconHistory} title={t(given.length ? "noMatch" : "empty")} />}
            />
            <Pager pages={pages} size={50} page={auditLog} />
          </>
        )}
      </QueryState>
      {shown && (
        <Dialog onClose={() => setShown(undefined)} title={shown.action} size="lg">
          <CodeBlock>{JSON.stringify(shown.details, null, 2)}</CodeBlock>
        </Dialog>
      )}
    </Page>
  );
}

function startOfDay(date: string | undefined, daysLater: number): string | undefined {
  if (!date || !dayjs(date).isValid()) return undefined;
  return dayjs(date).add(daysLater, "day").toISOString();
}
