import { Paper, Stack, Text, Typography } from "@mantine/core";
import { type FragmentOf, graphql } from "@/api/graphql";
import { CodeBlock } from "@/ui/CodeBlock";
import shared from "@/ui/ui.module.css";
import { MailFrame } from "./MailFrame";
import classes from "./MessageView.module.css";

export const RenderedMessageFields = graphql(`
  fragment RenderedMessageFields on RenderedMessage { kind destination runId parts { title html mail payload } }
`);

interface MessageViewProps {
  message: FragmentOf<typeof RenderedMessageFields>;
  /** Shows what is sent, in place of what is seen. */
  source?: boolean;
}

/** A message, with a card for each part that the channel would get. The server writes every tag and escapes all text. */
export function MessageView({ message, source }: MessageViewProps) {
  if (source) return <CodeBlock maxHeight={420}>{message.parts.map((part) => part.payload).join("\n\n")}</CodeBlock>;
  const [first] = message.parts;
  if (first?.mail) {
    return (
      <Paper withBorder style={{ overflow: "hidden" }}>
        <Text fw={600} size="sm" px="sm" py="xs" style={{ overflowWrap: "anywhere" }}>
          {first.title}
        </Text>
        <MailFrame subject={first.title} mail={first.mail} />
      </Paper>
    );
  }
  return (
    <Stack gap="xs" className={classes.message} tabIndex={0}>
      {message.parts.map(({ title, html }, place) => (
        <Paper key={place} withBorder p="sm">
          <Text fw={600} size="sm" mb={html ? 6 : 0} style={{ overflowWrap: "anywhere" }}>
            {title}
          </Text>
          <Typography className={shared.markdown} dangerouslySetInnerHTML={{ __html: html }} />
        </Paper>
      ))}
    </Stack>
  );
}
