import { Box, Button, Divider, Paper, SegmentedControl } from "@mantine/core";
import { IconInbox } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { PendingApprovals } from "@/features/approvals/PendingApprovals";
import { EmptyState } from "@/ui/EmptyState";
import { ButtonLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { AlertFields, AlertRow } from "./AlertRow";
import { UnreadAlerts } from "./unread";

const Alerts = graphql(
  `query Alerts($first: Int!, $unread: Boolean!) {
    alerts(first: $first, unread: $unread) { nodes { ...AlertFields } pageInfo { hasNextPage } }
    unread: alerts(first: 0, unread: true) { totalCount }
  }`,
  [AlertFields],
);
const MarkRead = graphql(`mutation MarkAlertsRead($ids: [ID!]) { markAlertsRead(ids: $ids) }`);

const pageSize = 50;
const maxShown = 500;

export function InboxPage() {
  const { t } = useTranslation("inbox");
  const [first, setFirst] = useState(pageSize);
  const [filter, setFilter] = useState("all");
  const query = useQuery({ query: Alerts, variables: { first, unread: filter === "unread" } });
  useLiveRefresh(UnreadAlerts, {}, Alerts);
  const markRead = useAction(MarkRead);
  const unread = query[0].data?.unread.totalCount ?? 0;

  return (
    <Page
      title={t("title")}
      description={t("intro")}
      width="narrow"
      actions={
        <>
          <ButtonLink to="/settings/alerts" variant="default">
            {t("quietHours")}
          </ButtonLink>
          <Button variant="default" disabled={unread === 0} onClick={() => markRead.run({})}>
            {t("markAllRead")}
          </Button>
        </>
      }
    >
      <PendingApprovals />
      <SegmentedControl
        aria-label={t("show")}
        w="fit-content"
        data={[
          { value: "all", label: t("all") },
          { value: "unread", label: t("unread", { unread }) },
        ]}
        value={filter}
        onChange={setFilter}
      />
      <QueryState query={query}>
        {({ alerts }) =>
          alerts.nodes.length === 0 ? (
            <EmptyState
              icon={IconInbox}
              title={t(filter === "all" ? "empty" : "allRead")}
              description={t("emptyHint")}
            />
          ) : (
            <Paper withBorder>
              <Box component="ul" aria-label={t("alerts")} m={0} p={0} style={{ listStyle: "none" }}>
                {alerts.nodes.map((alert, place) => (
                  <li key={alert.id}>
                    {place > 0 && <Divider />}
                    <AlertRow alert={alert} onRead={() => markRead.run({ ids: [alert.id] })} />
                  </li>
                ))}
              </Box>
              {alerts.pageInfo.hasNextPage && first < maxShown && (
                <Button variant="subtle" fullWidth radius={0} onClick={() => setFirst(first + pageSize)}>
                  {t("showMore")}
                </Button>
              )}
            </Paper>
          )
        }
      </QueryState>
    </Page>
  );
}
