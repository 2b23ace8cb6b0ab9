import { Button, Group, NativeSelect, Paper, Text, TextInput } from "@mantine/core";
import { IconSparkles } from "@tabler/icons-react";
import { type SubmitEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import { useMutation, useQuery } from "urql";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { ChatModelsQuery } from "@/features/providers/queries";
import type { SchedulePatch } from "@/features/schedules/editorSection";
import { errorMessage } from "@/lib/errors";
import { browserTimeZone } from "@/lib/format";
import { optionsOf } from "@/lib/options";
import { errorTitle } from "@/ui/notify";

const DraftSchedule = graphql(`
  mutation DraftSchedule($input: DraftScheduleInput!) {
    draftSchedule(input: $input) { name prompt cron every once timeZone }
  }
`);

type Proposal = ResultOf<typeof DraftSchedule>["draftSchedule"];

function triggerOf({ cron, every, once, timeZone }: Proposal): Schema<"TriggerInput"> {
  if (cron) return { cron: { expression: cron, timeZone } };
  return once ? { once } : { interval: { every: every ?? 0 } };
}

/** Turns a sentence into the editor's values. It is not shown while the user has no model. */
export function DescribeIt({ onDraft }: { onDraft(draft: SchedulePatch): void }) {
  const { t } = useTranslation("editor");
  const [{ data: choices }] = useQuery({ query: ChatModelsQuery });
  const [{ data, error, fetching }, draft] = useMutation(DraftSchedule);
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState<string>();
  const models = choices?.models ?? [];
  const modelId = chosen ?? models[0]?.id;
  if (!modelId) return null;

  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    if (!text.trim()) return;
    const answer = await draft({ input: { text, modelId, timeZone: browserTimeZone() } }, { refresh: false });
    const proposal = answer.data?.draftSchedule;
    if (!proposal) return;
    const { name, prompt, timeZone } = proposal;
    onDraft({ name, prompt, timeZone, trigger: triggerOf(proposal), target: { modelId } });
  };

  return (
    <Paper component="form" onSubmit={submit} withBorder p={{ base: "md", sm: "lg" }}>
      <TextInput
        label={t("describe.label")}
        labelProps={{ fz: "md", fw: 620, mb: 8 }}
        placeholder={t("describe.hint")}
        leftSection={<IconSparkles size={16} color="var(--mantine-color-anchor)" aria-hidden />}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        error={error && (errorMessage(error) || errorTitle(error))}
        inputContainer={(input) => (
          <Group gap="xs" align="flex-start" justify="flex-end">
            <div style={{ flex: "1 1 240px" }}>{input}</div>
            {models.length > 1 && (
              <NativeSelect
                aria-label={t("describe.model")}
                maw={180}
                value={modelId}
                onChange={(event) => setChosen(event.currentTarget.value)}
                data={optionsOf(models)}
              />
            )}
            <Button type="submit" variant="light" loading={fetching}>
              {t("describe.submit")}
            </Button>
          </Group>
        )}
      />
      <Text size="xs" c="dimmed" mt={6} role="status">
        {data && !fetching && !error ? t("describe.done") : t("describe.help")}
      </Text>
    </Paper>
  );
}
