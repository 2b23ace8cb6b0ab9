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
  const titles = new Map<string, string>();
  // The stored conversation may be someone else's, and so be missing from the user's own.
  if (stored?.conversation && stored.conversation.id === input.conversationId)
    titles.set(stored.conversation.id, stored.conversation.title);
  for (const { id, title } of data?.conversations ?? []) titles.set(id, title);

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
          data={[...titles].map(([id, title]) => ({ value: id, label: title }))}
          value={input.conversationId || null}
          onChange={(conversationId) => onChange({ conversationId })}
          error={errors.conversationId}
        />
      )}
    </SimpleGrid>
  );
}
