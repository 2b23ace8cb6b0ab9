import { Button, List, Stack, Text, TextInput, Title } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import type { RunProps } from "@/features/runs/types";
import { UpdateSchedule } from "@/features/schedules/actions";
import { CodeBlock } from "@/ui/CodeBlock";
import { Disclosure } from "@/ui/Disclosure";
import { FormDialog } from "@/ui/FormDialog";
import { ErrorAlert, Loading } from "@/ui/QueryState";
import { PinQuestion, PinQuestionFields } from "./PinQuestion";
import { PinTrialFields, PinTrials } from "./PinTrials";

const Preview = graphql(
  `query PreviewPin($runId: ID!, $answers: [PinAnswerInput!]) {
    previewPin(runId: $runId, answers: $answers) {
      notes
      steps { key action { sql { query } chart { title } } }
      questions { ...PinQuestionFields }
      trials { ...PinTrialFields }
    }
  }`,
  [PinQuestionFields, PinTrialFields],
);
const Pin = graphql(`
  mutation PinRun($runId: ID!, $name: String!, $answers: [PinAnswerInput!]) {
    pinRun(runId: $runId, name: $name, answers: $answers) { id }
  }
`);
const Discard = graphql(`mutation DiscardPinnedFlow($id: ID!) { deleteFlow(id: $id) }`);

type Draft = ResultOf<typeof Preview>["previewPin"];
type Answer = Schema<"PinAnswerInput">;

/** Asks what the unclear values of an agent's run stand for, shows what its flow would give, and only then makes that flow. */
export function PinDialog({ run, schedule, onClose }: RunProps & { onClose(): void }) {
  const { t } = useTranslation("figures");
  const navigate = useNavigate();
  const form = useForm({ initialValues: { name: schedule.name } });
  const [answers, setAnswers] = useState<Answer[]>([]);
  const [previewed] = useDebouncedValue(answers, 300);
  const [{ data, error, fetching }] = useQuery({ query: Preview, variables: { runId: run.id, answers: previewed } });
  // The questions stay on screen when an answer is refused, so that it can be mended.
  const [draft, setDraft] = useState<Draft>();
  if (data && data.previewPin !== draft) setDraft(data.previewPin);

  const pin = useAction(Pin, { form, refresh: false });
  const update = useAction(UpdateSchedule, { mayStopSchedules: true, success: t("pin.switched"), refresh: false });
  const discard = useAction(Discard, { mayStopSchedules: true, refresh: false });
  const pending = pin.pending || update.pending || discard.pending;

  const trials = draft?.trials ?? [];
  const isCurrent = !fetching && !error && previewed === answers;
  const isTried = isCurrent && trials.length > 0;
  const works = !trials[0]?.problem;

  async function make(switching: boolean) {
    const made = await pin.run({ runId: run.id, name: form.getValues().name, answers });
    if (!made) return;
    const flowId = made.pinRun.id;
    if (switching && !(await update.run({ id: schedule.id, input: { target: { flowId } } }))) {
      await discard.run({ id: flowId });
      return;
    }
    await navigate({ to: "/flows/$flowId", params: { flowId } });
  }

  return (
    <FormDialog
      title={t("pin.title")}
      size="xl"
      submitLabel={t("pin.switch")}
      submitDisabled={!schedule.canEdit || !isTried || !works}
      pending={pending}
      onClose={onClose}
      onSubmit={() => make(true)}
      secondary={
        <Button variant="subtle" disabled={!isTried || pending} onClick={() => make(false)}>
          {t("pin.make")}
        </Button>
      }
    >
      <Text size="sm">{t("pin.help")}</Text>
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      {draft && draft.questions.length > 0 && <Title order={3}>{t("pin.questions")}</Title>}
      {draft?.questions.map((question) => (
        <PinQuestion
          key={question.id}
          question={question}
          answer={answers.find((answer) => answer.question === question.id)}
          onAnswer={(answer) => setAnswers([...answers.filter((other) => other.question !== question.id), answer])}
        />
      ))}
      {error && <ErrorAlert error={error} />}
      {!draft && !error && <Loading />}
      {draft && (
        <Stack gap="sm" aria-busy={!isCurrent}>
          <Title order={3}>{t("pin.trials")}</Title>
          {trials.length > 0 ? <PinTrials trials={trials} /> : <Text size="sm">{t("pin.answerFirst")}</Text>}
          {draft.notes.map((note) => (
            <Text key={note} size="sm" c="orange">
              {note}
            </Text>
          ))}
          <Disclosure title={t("pin.steps")} reveal={false}>
            <Steps steps={draft.steps} />
          </Disclosure>
        </Stack>
      )}
    </FormDialog>
  );
}

function Steps({ steps }: { steps: Draft["steps"] }) {
  const { t } = useTranslation("figures");
  return (
    <List
      type="ordered"
      size="sm"
      spacing="xs"
      styles={{ itemWrapper: { width: "92%" }, itemLabel: { flex: 1, minWidth: 0 } }}
    >
      {steps.map(({ key, action: { sql, chart } }) => (
        <List.Item key={key}>
          {sql && <CodeBlock maxHeight={140}>{sql.query}</CodeBlock>}
          {chart && t("inChart", { chart: chart.title })}
          {!sql && !chart && t("pin.writes")}
        </List.Item>
      ))}
    </List>
  );
}
