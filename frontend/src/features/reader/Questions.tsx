import { Button, Group, Stack, Textarea } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { useLocation } from "@tanstack/react-router";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { useMutation, useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { useViewer } from "@/api/viewer";
import { FigureList } from "@/features/figures/FigureList";
import { marksOf } from "@/features/figures/FigureMark";
import { FigureFields } from "@/features/figures/queries";
import { ChatModelsQuery } from "@/features/providers/queries";
import { fieldErrors } from "@/lib/errors";
import { Choice } from "@/ui/Choice";
import { Markdown } from "@/ui/Markdown";
import { ErrorAlert, QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import classes from "./report.module.css";

const QuestionFields = graphql(`fragment QuestionFields on Question { id text answer figures { ...FigureFields } }`, [
  FigureFields,
]);

const Asked = graphql(`query RunQuestions($id: ID!) { run(id: $id) { questions { ...QuestionFields } } }`, [
  QuestionFields,
]);

const Ask = graphql(`
  mutation AskAboutRun($runId: ID!, $text: String!, $modelId: ID) {
    askAboutRun(runId: $runId, text: $text, modelId: $modelId) { id }
  }
`);

/** The reader's page links to it. */
const anchor = "questions";

/** The viewer's own conversation about a run's report. */
export default function Questions({ runId }: { runId: string }) {
  const { t } = useTranslation("reader");
  const query = useQuery({ query: Asked, variables: { id: runId } });
  return (
    <div id={anchor}>
      <Section title={t("questions.title")} description={t("questions.hint")}>
        <QueryState query={query}>
          {({ run }) => (
            <div>
              <div role="log" aria-label={t("questions.title")}>
                {run?.questions.map((question) => (
                  <Exchange key={question.id} {...question} />
                ))}
              </div>
              <QuestionForm runId={runId} />
            </div>
          )}
        </QueryState>
      </Section>
    </div>
  );
}

function Exchange({ text, answer, figures }: FragmentOf<typeof QuestionFields>) {
  return (
    <Stack component="article" gap="xs" mb="md">
      <div className={classes.question}>{text}</div>
      <Markdown marks={marksOf(figures)}>{answer}</Markdown>
      <FigureList figures={figures} />
    </Stack>
  );
}

function QuestionForm({ runId }: { runId: string }) {
  const { t } = useTranslation("reader");
  const viewer = useViewer();
  const [text, setText] = useSessionStorage({
    key: `belfry.question.${viewer.id}.${runId}`,
    defaultValue: "",
    getInitialValueInEffect: false,
  });
  const [modelId, setModelId] = useState("");
  const [{ data }] = useQuery({ query: ChatModelsQuery });
  const models = data?.models.map(({ id, name, providerName }) => ({ id, name: `${name} (${providerName})` })) ?? [];
  const [{ fetching, error }, ask] = useMutation(Ask);
  const textError = fieldErrors(error).text;
  const field = useFocusOnArrival();
  const ready = !fetching && text.trim() !== "";

  async function send(event: { preventDefault(): void }) {
    event.preventDefault();
    if (!ready) return;
    const outcome = await ask({ runId, text, modelId: modelId || null });
    if (!outcome.error) setText("");
  }

  function sendOnEnter(event: KeyboardEvent) {
    // Enter also ends the composition of a Korean syllable.
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) send(event);
  }

  return (
    <form onSubmit={send}>
      <Stack gap="xs">
        <Textarea
          ref={field}
          autosize
          minRows={2}
          maxRows={8}
          label={t("questions.field")}
          value={text}
          readOnly={fetching}
          error={textError}
          onChange={(event) => setText(event.currentTarget.value)}
          onKeyDown={sendOnEnter}
        />
        {error && !textError && <ErrorAlert error={error} />}
        <Group justify="flex-end" align="flex-end" gap="xs">
          {models.length > 1 && (
            <Choice
              label={t("questions.model")}
              placeholder={t("questions.automatic")}
              clearable
              options={models}
              value={modelId}
              onChange={setModelId}
            />
          )}
          <Button type="submit" disabled={!ready} loading={fetching}>
            {t("questions.ask")}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** The field is not there yet when the browser looks for the address's anchor, so it goes there by itself. */
function useFocusOnArrival() {
  const field = useRef<HTMLTextAreaElement>(null);
  const hash = useLocation({ select: (location) => location.hash });
  useEffect(() => {
    if (hash !== anchor) return;
    field.current?.focus({ preventScroll: true });
    field.current?.scrollIntoView({ block: "center" });
  }, [hash]);
  return field;
}
