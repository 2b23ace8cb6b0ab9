import { NativeSelect, Select, SimpleGrid } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { EditorSectionProps } from "@/features/schedules/editorSection";

const ConversationsQuery = graphql(`query OwnConversations { conversations(first: 500) { id title } }`);

const modes = ["OWN", "PER_RUN", "EXISTING"] as const;

/** Where a schedule's results go. */
export default function ConversationField({ stored, input, onChange, errors }: EditorSectionProps) {
  const { t } = useTranslation("conversations");
  const mode = input.conversationMode ?? "OWN";
  const [{ data }] = useQuery({ query: ConversationsQuery, pause: mode !== "EXISTING" });
  const reused = stored?.conversation?.id === input.conversationId ? stored?.conversation : null;
  const choices = [...(reused ? [reused] : []), ...(data?.conversations.filter(({ id }) => id !== reused?.id) ?? [])];

  return (
    <SimpleGrid cols={{ base: 1, sm: mode === "EXISTING" ? 2 : 1 }}>
      <NativeSelect
        label={t("mode.label")}
        description={t(`mode.${mode}Hint`)}
        data={modes.map((value) => ({ value, label: t(`mode.${value}`) }))}
        value={mode}
        onChange={(event) =>
          onChange({ conversationMode: modes[event.currentTarget.selectedIndex], conversationId: "" })
        }
      />
      {mode === "EXISTING" && (
        <Select
          label={t("conversation")}
          description={t("mode.pickHint")}
          searchable
          allowDeselect={false}
          limit={50}
          nothingFoundMessage={t("mode.noneFound")}
          data={choices.map(({ id, title }) => ({ value: id, label: title }))}
          value={input.conversationId || null}
          onChange={(conversationId) => onChange({ conversationId })}
          error={errors.conversationId}
        />
      )}
    </SimpleGrid>
  );
}
