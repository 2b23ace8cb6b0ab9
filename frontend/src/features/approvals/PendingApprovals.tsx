import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Section";
import { ApprovalCard, ApprovalFields } from "./ApprovalCard";

const PendingQuery = graphql(
  `query PendingApprovals {
    approvals(status: PENDING) { totalCount nodes { ...ApprovalFields run { id schedule { id name } } } }
  }`,
  [ApprovalFields],
);

/** What waits for the viewer's decision; nothing when there is none. */
export function PendingApprovals() {
  const { t } = useTranslation("approvals");
  const [{ data }] = useQuery({ query: PendingQuery });
  useLiveRefresh(RunChanged, {}, PendingQuery);
  if (!data?.approvals.totalCount) return null;
  const { nodes, totalCount } = data.approvals;
  return (
    <Section title={t("pending")} description={t("pendingHint")}>
      {nodes.map(({ run, ...approval }) => (
        <ApprovalCard
          key={approval.id}
          approval={approval}
          source={
            <TextLink to="/runs/$runId" params={{ runId: run.id }}>
              {run.schedule.name}
            </TextLink>
          }
        />
      ))}
      {totalCount > nodes.length && (
        <Text size="sm" c="dimmed">
          {t("more", { more: totalCount - nodes.length })}
        </Text>
      )}
    </Section>
  );
}
