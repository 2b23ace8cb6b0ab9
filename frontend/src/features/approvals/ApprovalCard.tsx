import { Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { prettyJson } from "@/lib/json";
import { CodeBlock } from "@/ui/CodeBlock";
import { RelativeTime } from "@/ui/RelativeTime";
import { StatusBadge } from "@/ui/StatusBadge";

export const ApprovalFields = graphql(`
  fragment ApprovalFields on Approval { id status title tool detail expiresAt decidedAt decidedBy comment }
`);

const Decide = graphql(`
  mutation DecideApproval($id: ID!, $approve: Boolean!, $comment: String) {
    decideApproval(id: $id, approve: $approve, comment: $comment) { id }
  }
`);

const badges = {
  PENDING: "WAITING",
  APPROVED: "APPROVED",
  REJECTED: "REJECTED",
  EXPIRED: "EXPIRED",
  WITHDRAWN: "CANCELLED",
} as const;

interface ApprovalCardProps {
  approval: FragmentOf<typeof ApprovalFields>;
  /** Says which run asks, where the page does not. */
  source?: ReactNode;
}

export function ApprovalCard({ approval, source }: ApprovalCardProps) {
  const { t } = useTranslation("approvals");
  const [comment, setComment] = useState("");
  const decide = useAction(Decide);
  const { id, status, title, tool, detail } = approval;
  const answer = (approve: boolean) => ({
    disabled: decide.pending,
    onClick: () => decide.run({ id, approve, comment }),
  });

  return (
    <Paper withBorder p="md" role="group" aria-label={title}>
      <Stack gap="xs">
        <Group justify="space-between" gap="xs">
          <Text fw={600} size="sm" style={{ overflowWrap: "anywhere" }}>
            {tool ? t("wantsTool", { tool }) : title}
          </Text>
          <StatusBadge status={badges[status]} />
        </Group>
        <Group gap="sm" fz="xs" c="dimmed">
          {source}
          {status === "PENDING" && (
            <span>
              {t("expires")} <RelativeTime time={approval.expiresAt} />
            </span>
          )}
          {approval.decidedAt && (
            <span>
              {approval.decidedBy} · <RelativeTime time={approval.decidedAt} />
            </span>
          )}
        </Group>
        {detail && <CodeBlock>{prettyJson(detail) ?? detail}</CodeBlock>}
        {approval.comment && <Text size="sm">{approval.comment}</Text>}
        {status === "PENDING" && (
          <Group gap="xs">
            <TextInput
              flex="1 1 200px"
              aria-label={t("comment")}
              placeholder={t("comment")}
              value={comment}
              onChange={(event) => setComment(event.currentTarget.value)}
            />
            <Button variant="default" {...answer(false)}>
              {t("reject")}
            </Button>
            <Button {...answer(true)}>{t("approve")}</Button>
          </Group>
        )}
      </Stack>
    </Paper>
  );
}
