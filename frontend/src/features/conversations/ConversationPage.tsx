import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import { IconMessages } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { refresh } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { useLive, useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { ApprovalCard, ApprovalFields } from "@/features/approvals/ApprovalCard";
import { confirm } from "@/ui/ConfirmDialog";
import { EmptyState } from "@/ui/EmptyState";
import { NotFound } from "@/ui/Fallbacks";
import { TextLink } from "@/ui/links";
import { Markdown } from "@/ui/Markdown";
import { withoutBegunChartLine } from "@/ui/markdown/chartLines";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { StatusBadge } from "@/ui/StatusBadge";
import { type Draft, extendDraft } from "./draft";
import { type Message, MessageFields, MessageItem } from "./MessageItem";
import { ReplyForm } from "./ReplyForm";
import { useFollowEnd } from "./useFollowEnd";

const ConversationQuery = graphql(
  `query Conversation($id: ID!) {
    conversation(id: $id) {
      id title canReply
      schedule { id name }
      activeRun { id status reason { message } approvals { ...ApprovalFields } }
      latestMessages { nodes { ...MessageFields } pageInfo { hasNextPage endCursor } }
    }
  }`,
  [MessageFields, ApprovalFields],
);

const EarlierQuery = graphql(
  `query EarlierMessages($id: ID!, $after: Cursor) {
    conversation(id: $id) {
      latestMessages(after: $after) { nodes { ...MessageFields } pageInfo { hasNextPage endCursor } }
    }
  }`,
  [MessageFields],
);

const ConversationChanged = graphql(`
  subscription ConversationChanged($id: ID!) { conversationChanged(id: $id) { draft { key index text } } }
`);

const Delete = graphql(`mutation DeleteConversation($id: ID!) { deleteConversation(id: $id) }`);

type Conversation = NonNullable<ResultOf<typeof ConversationQuery>["conversation"]>;

export function ConversationPage() {
  const { conversationId: id } = useParams({ from: "/_app/c/$conversationId" });
  const query = useQuery({ query: ConversationQuery, variables: { id } });
  return (
    <QueryState query={query}>
      {({ conversation }) => (conversation ? <Thread conversation={conversation} /> : <NotFound />)}
    </QueryState>
  );
}

function DeleteButton({ conversation: { id, title, schedule } }: { conversation: Conversation }) {
  const { t } = useTranslation("conversations");
  const navigate = useNavigate();
  const remove = useAction(Delete, { mayStopSchedules: true });
  async function askToDelete() {
    if (!(await confirm({ title: t("deleteTitle", { title }), message: t("deleteMessage") }))) return;
    if (await remove.run({ id })) await navigate({ to: "/scheduler", search: { schedule: schedule?.id } });
  }
  return (
    <Button variant="default" loading={remove.pending} onClick={askToDelete}>
      {t("delete")}
    </Button>
  );
}

interface Writing {
  draft: Draft | null;
  /** Set once the answer is complete: the id of the message that was the newest at that moment. */
  newestWhenDone?: string;
}

/** The answer that is being written. It stays until a newer message is on screen, so that it does not blink out in between. */
function useWrittenAnswer(conversationId: string, newestMessageId: string): Draft | null {
  const [writing, setWriting] = useState<Writing>({ draft: null });
  useLive(ConversationChanged, { id: conversationId }, ({ conversationChanged }) => {
    const piece = conversationChanged.draft;
    if (piece) {
      setWriting((old) => ({ draft: extendDraft(old.draft, piece) }));
      return;
    }
    setWriting((old) => ({ draft: old.draft, newestWhenDone: old.newestWhenDone ?? newestMessageId }));
    refresh(ConversationQuery);
  });
  const replaced = writing.newestWhenDone !== undefined && writing.newestWhenDone !== newestMessageId;
  return replaced ? null : writing.draft;
}

function Thread({ conversation }: { conversation: Conversation }) {
  const { t } = useTranslation("conversations");
  const { id, title, schedule, activeRun, latestMessages } = conversation;
  const followEnd = useFollowEnd();

  const newest = latestMessages.nodes[0]?.id;
  const written = useWrittenAnswer(id, newest ?? "");
  const draft = activeRun?.status === "RUNNING" ? written : null;
  useLiveRefresh(RunChanged, schedule && { scheduleId: schedule.id }, ConversationQuery);

  return (
    <Page
      actions={conversation.canReply && <DeleteButton conversation={conversation} />}
      title={title}
      width="narrow"
      back={
        schedule ? { label: schedule.name, link: { to: "/scheduler", search: { schedule: schedule.id } } } : undefined
      }
    >
      <Stack ref={followEnd} gap="xs" role="log" aria-label={t("conversation")}>
        <Messages id={id} page={latestMessages} />
        {!newest && !activeRun && <EmptyState icon={IconMessages} title={t("empty")} description={t("emptyHint")} />}
        {draft && (
          <Paper withBorder p="md" aria-busy>
            <Markdown>{withoutBegunChartLine(draft.text)}</Markdown>
          </Paper>
        )}
        {activeRun?.approvals.map(
          (approval) => approval.status === "PENDING" && <ApprovalCard key={approval.id} approval={approval} />,
        )}
        {activeRun && (
          <Group gap="sm" fz="xs">
            <StatusBadge status={activeRun.status} />
            {activeRun.reason && (
              <Text span size="xs" c="dimmed">
                {activeRun.reason.message}
              </Text>
            )}
            <TextLink to="/runs/$runId" params={{ runId: activeRun.id }}>
              {t("openRun")}
            </TextLink>
          </Group>
        )}
      </Stack>
      {conversation.canReply && <ReplyForm id={id} busy={activeRun !== null} />}
    </Page>
  );
}

/** A page of messages, oldest first, below a button that opens the page before it. */
function Messages({ id, page: { nodes, pageInfo } }: { id: string; page: Conversation["latestMessages"] }) {
  const { t } = useTranslation("conversations");
  const [opened, setOpened] = useState(false);
  return (
    <>
      {pageInfo.hasNextPage &&
        (opened ? (
          <Earlier id={id} after={pageInfo.endCursor} />
        ) : (
          <Button variant="subtle" onClick={() => setOpened(true)}>
            {t("earlier")}
          </Button>
        ))}
      {[...nodes].reverse().map((message, place, all) => (
        <MessageItem key={message.id} message={message} sendsBack={sendsBack(message, all[place - 1])} />
      ))}
    </>
  );
}

function Earlier(variables: { id: string; after: string | null }) {
  const query = useQuery({ query: EarlierQuery, variables });
  return (
    <QueryState query={query}>
      {({ conversation }) => conversation && <Messages id={variables.id} page={conversation.latestMessages} />}
    </QueryState>
  );
}

/** A run's prompt is its first message. Any later one in the user's role is Belfry's. */
function sendsBack(message: Message, before?: Message): boolean {
  return message.role === "USER" && message.run !== null && message.run.id === before?.run?.id;
}
