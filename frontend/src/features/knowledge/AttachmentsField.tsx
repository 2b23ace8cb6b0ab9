import { Group, Input, Paper, Text } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { errorUnder } from "@/lib/errors";
import { IconButton } from "@/ui/IconButton";
import { AddDocuments } from "./AddDocuments";
import type { Document } from "./queries";

// The editor's draft holds only ids, and survives a reload. No query can find a document before its schedule is saved,
// so its name is kept in the tab's storage.
const nameKey = (id: string) => `belfry.document.${id}`;

export default function AttachmentsField({ stored, input, errors, onChange }: EditorSectionProps) {
  const { t } = useTranslation("knowledge");
  const ids = input.documentIds ?? [];
  const nameOf = (id: string) =>
    stored?.documents.find((document) => document.id === id)?.name ??
    sessionStorage.getItem(nameKey(id)) ??
    t("document");

  function attach(added: Document[]) {
    for (const { id, name } of added) sessionStorage.setItem(nameKey(id), name);
    // A new file replaces an attached one of the same name.
    const kept = ids.filter((id) => !added.some(({ name }) => name === nameOf(id)));
    onChange({ documentIds: [...kept, ...added.map(({ id }) => id)] });
  }

  return (
    <Input.Wrapper
      label={t("documents")}
      labelElement="div"
      description={t("attachHint")}
      error={errorUnder(errors, "documentIds")}
    >
      <Group gap="xs" mb={4}>
        {ids.map((id) => (
          <Paper key={id} withBorder pl="xs" maw="100%">
            <Group gap={2} wrap="nowrap">
              <Text size="sm" truncate>
                {nameOf(id)}
              </Text>
              <IconButton
                icon={IconX}
                label={t("detach", { name: nameOf(id) })}
                onClick={() => onChange({ documentIds: ids.filter((other) => other !== id) })}
              />
            </Group>
          </Paper>
        ))}
        <AddDocuments onAdded={attach} />
      </Group>
    </Input.Wrapper>
  );
}
