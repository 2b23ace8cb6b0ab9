import { Box, Button, Group, Paper, Stack, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconNotes, IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import type { ScheduleProps } from "@/features/schedules/types";
import { confirm } from "@/ui/ConfirmDialog";
import { EmptyState } from "@/ui/EmptyState";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { PrivateBadge } from "@/ui/PrivateBadge";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";

const Memories = graphql(`
  query Memories($id: ID!) { schedule(id: $id) { memory memories { id text private runId updatedAt } } }
`);
const CreateMemory = graphql(`
  mutation CreateMemory($id: ID!, $text: String!) { createMemory(scheduleId: $id, text: $text) { id } }
`);
const UpdateMemory = graphql(
  `mutation UpdateMemory($id: ID!, $text: String!) { updateMemory(id: $id, text: $text) { id } }`,
);
const DeleteMemory = graphql(`mutation DeleteMemory($id: ID!) { deleteMemory(id: $id) }`);

/** A note with no id is a new one. */
type Note = { id?: string; text: string };

export default function MemoryTab({ schedule: { id: scheduleId, canEdit } }: ScheduleProps) {
  const { t } = useTranslation("memory");
  const query = useQuery({ query: Memories, variables: { id: scheduleId } });
  useLiveRefresh(RunChanged, { scheduleId }, Memories);
  const remove = useAction(DeleteMemory);
  const [editing, setEditing] = useState<Note>();

  async function askToDelete(id: string, text: string) {
    const sure = await confirm({ title: t("deleteTitle"), message: text });
    if (sure) await remove.run({ id });
  }

  return (
    <QueryState query={query}>
      {({ schedule }) => (
        <Stack gap="sm">
          <Group justify="space-between" gap="xs">
            <Text size="sm" c="dimmed" flex="1 1 240px">
              {t(schedule?.memory ? "intro" : "off")}
            </Text>
            {canEdit && (
              <Button
                size="xs"
                variant="default"
                leftSection={<IconPlus size={14} aria-hidden />}
                onClick={() => setEditing({ text: "" })}
              >
                {t("new")}
              </Button>
            )}
          </Group>
          {schedule?.memories.length === 0 && <EmptyState icon={IconNotes} title={t("empty")} />}
          {schedule?.memories.map((note) => (
            <Paper key={note.id} component="article" withBorder p="sm">
              <Group gap={4} wrap="nowrap" align="flex-start">
                <Box flex={1} miw={0}>
                  <Text size="sm" style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
                    {note.text}
                  </Text>
                  <Group gap="xs" fz="xs" c="dimmed" mt={2}>
                    {note.runId ? (
                      <TextLink to="/runs/$runId" params={{ runId: note.runId }}>
                        {t("fromRun")}
                      </TextLink>
                    ) : (
                      t("fromPerson")
                    )}
                    <RelativeTime time={note.updatedAt} />
                    {note.private && <PrivateBadge />}
                  </Group>
                </Box>
                {canEdit && (
                  <>
                    <IconButton icon={IconPencil} label={t("editNote")} onClick={() => setEditing(note)} />
                    <IconButton
                      icon={IconTrash}
                      label={t("deleteNote")}
                      onClick={() => askToDelete(note.id, note.text)}
                    />
                  </>
                )}
              </Group>
            </Paper>
          ))}
          {editing && <NoteDialog scheduleId={scheduleId} note={editing} onClose={() => setEditing(undefined)} />}
        </Stack>
      )}
    </QueryState>
  );
}

function NoteDialog({ scheduleId, note, onClose }: { scheduleId: string; note: Note; onClose(): void }) {
  const { t } = useTranslation("memory");
  const form = useForm({
    initialValues: { text: note.text },
    validate: { text: (text) => !text.trim() && t("required") },
  });
  const create = useAction(CreateMemory, { form });
  const update = useEdit(UpdateMemory, {
    form,
    stored: note,
    valuesOf: ({ text }: Note) => ({ text }),
    read: async ({ id }) =>
      (await queryOnce(Memories, { id: scheduleId })).schedule?.memories.find((one) => one.id === id),
  });

  async function save({ text }: typeof form.values) {
    const { id } = note;
    const saved = id ? update.run((values) => ({ id, ...values })) : create.run({ id: scheduleId, text });
    if (await saved) onClose();
  }

  return (
    <FormDialog
      title={t(note.id ? "editNote" : "new")}
      onClose={onClose}
      onSubmit={form.onSubmit(save)}
      pending={create.pending || update.pending}
    >
      <Textarea
        label={t("note")}
        description={t("noteHint")}
        autosize
        minRows={3}
        data-autofocus
        {...form.getInputProps("text")}
      />
    </FormDialog>
  );
}
