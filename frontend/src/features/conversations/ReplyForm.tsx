import { Button, Group, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import classes from "./conversation.module.css";

const Reply = graphql(`mutation Reply($id: ID!, $text: String!) { replyToConversation(id: $id, text: $text) { id } }`);

export function ReplyForm({ id, busy }: { id: string; busy: boolean }) {
  const { t } = useTranslation("conversations");
  const form = useForm({ initialValues: { text: "" } });
  const reply = useAction(Reply, { form });
  const ready = !busy && !reply.pending && form.values.text.trim() !== "";
  const send = form.onSubmit(async ({ text }) => {
    if (ready && (await reply.run({ id, text }))) form.reset();
  });
  return (
    <form className={classes.reply} onSubmit={send}>
      <Group align="flex-start" gap="xs" wrap="nowrap">
        <Textarea
          flex={1}
          autosize
          maxRows={8}
          aria-label={t("reply")}
          placeholder={t("reply")}
          {...form.getInputProps("text")}
          onKeyDown={(event) => {
            // Enter also ends the composition of a Korean syllable.
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            send();
          }}
        />
        <Button type="submit" disabled={!ready} loading={reply.pending}>
          {t("send")}
        </Button>
      </Group>
    </form>
  );
}
