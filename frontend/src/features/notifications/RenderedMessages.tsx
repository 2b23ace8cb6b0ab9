import { Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { QueryState } from "@/ui/QueryState";
import { MessageView, RenderedMessageFields } from "./MessageView";

const RunMessages = graphql(
  `query RunMessages($id: ID!) { run(id: $id) { id renderedMessages { ...RenderedMessageFields } } }`,
  [RenderedMessageFields],
);

/** What a finished run's notifications would send. */
export function RenderedMessages({ runId }: { runId: string }) {
  const { t } = useTranslation(["notifications", "channels"]);
  const query = useQuery({ query: RunMessages, variables: { id: runId } });
  return (
    <QueryState query={query}>
      {({ run }) =>
        run?.renderedMessages.length ? (
          run.renderedMessages.map((message, place) => (
            <Stack key={place} gap={6}>
              <Text size="xs" c="dimmed">
                {t(`channels:kind.${message.kind}`)} · {message.destination}
              </Text>
              <MessageView message={message} />
            </Stack>
          ))
        ) : (
          <Text size="sm" c="dimmed">
            {t("nothingWouldBeSent")}
          </Text>
        )
      }
    </QueryState>
  );
}
