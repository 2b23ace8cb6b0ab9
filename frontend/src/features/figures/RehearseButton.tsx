import { Button, Group, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { ChatModelsQuery } from "@/features/providers/queries";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { useMoney } from "@/features/usage/useMoney";
import { formatDateTime } from "@/lib/format";
import { Choice } from "@/ui/Choice";
import { FormDialog } from "@/ui/FormDialog";
import { Markdown } from "@/ui/Markdown";

const Rehearse = graphql(`
  mutation Rehearse($id: ID!, $prompt: String, $agentId: ID, $modelId: ID) {
    rehearse(scheduleId: $id, prompt: $prompt, agentId: $agentId, modelId: $modelId) {
      runId scheduledAt
      before { text cost figures traced inDoubt }
      after { text cost figures traced inDoubt }
    }
  }
`);

type Rehearsals = ResultOf<typeof Rehearse>["rehearse"];

/** Answers the latest runs anew, with the prompt and the agent or model that the editor shows. */
export default function RehearseButton({ stored, input }: EditorSectionProps) {
  const { t } = useTranslation("figures");
  const [open, setOpen] = useState(false);
  if (!stored?.canEdit) return null;
  const modelId = input.target && "modelId" in input.target ? input.target.modelId : "";
  const agentId = input.target && "agentId" in input.target ? input.target.agentId : "";
  return (
    <Group>
      <Button variant="default" size="xs" disabled={!agentId && !modelId} onClick={() => setOpen(true)}>
        {t("rehearse.title")}
      </Button>
      {open && (
        <RehearseDialog
          id={stored.id}
          prompt={input.prompt}
          agentId={agentId}
          typedModelId={modelId}
          onClose={() => setOpen(false)}
        />
      )}
    </Group>
  );
}

interface RehearseDialogProps {
  id: string;
  prompt?: string | null;
  /** Empty when a model answers alone. */
  agentId: string;
  typedModelId: string;
  onClose(): void;
}

function RehearseDialog({ id, prompt, agentId, typedModelId, onClose }: RehearseDialogProps) {
  const { t } = useTranslation("figures");
  const [{ data }] = useQuery({ query: ChatModelsQuery });
  const [modelId, setModelId] = useState(typedModelId);
  const [rehearsals, setRehearsals] = useState<Rehearsals>();
  const rehearse = useAction(Rehearse, { refresh: false });

  async function start() {
    const answer = await rehearse.run({ id, prompt, agentId, modelId: modelId || typedModelId || null });
    setRehearsals(answer?.rehearse);
  }

  return (
    <FormDialog
      title={t("rehearse.title")}
      size={1100}
      submitLabel={t("rehearse.start")}
      pending={rehearse.pending}
      onClose={onClose}
      onSubmit={start}
    >
      <Text size="sm">{t("rehearse.help")}</Text>
      <Choice
        label={t("field.modelId")}
        placeholder={t("rehearse.ownModel")}
        clearable
        options={data?.models}
        value={modelId}
        onChange={setModelId}
      />
      {rehearsals?.length === 0 && (
        <Text size="sm" role="status">
          {t("rehearse.none")}
        </Text>
      )}
      {rehearsals?.map(({ runId, scheduledAt, before, after }) => (
        <Stack key={runId} gap={4}>
          <Text size="sm" fw={600}>
            {formatDateTime(scheduledAt)}
          </Text>
          <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="sm">
            <Answer label={t("rehearse.before")} {...before} />
            <Answer label={t("rehearse.after")} {...after} />
          </SimpleGrid>
        </Stack>
      ))}
    </FormDialog>
  );
}

function Answer({ label, text, cost, figures, traced, inDoubt }: Rehearsals[number]["after"] & { label: string }) {
  const { t } = useTranslation("figures");
  const { money } = useMoney();
  return (
    <Paper component="article" aria-label={label} withBorder p="sm" miw={0}>
      <Text size="xs" c="dimmed" mb={4}>
        {[label, money(cost), figures > 0 && t("summary", { traced, all: figures })].filter(Boolean).join(" · ")}
      </Text>
      <Markdown>{text}</Markdown>
      {inDoubt.length > 0 && (
        <Text size="xs" mt="xs" style={{ overflowWrap: "anywhere" }}>
          {t("rehearse.inDoubt", { figures: inDoubt.join("; ") })}
        </Text>
      )}
    </Paper>
  );
}
