import { Code, Mark, Paper, Radio, Stack, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql, type Schema } from "@/api/graphql";

export const PinQuestionFields = graphql(`
  fragment PinQuestionFields on PinQuestion { id step before value after choices { key meaning text } }
`);

interface PinQuestionProps {
  question: FragmentOf<typeof PinQuestionFields>;
  answer?: Schema<"PinAnswerInput">;
  onAnswer(answer: Schema<"PinAnswerInput">): void;
}

/** No choice has this key. */
const own = "own text";

/** A value of a run, in the text around it, with its readings. None is chosen beforehand: only the user knows. */
export function PinQuestion({ question, answer, onAnswer }: PinQuestionProps) {
  const { t } = useTranslation("figures");
  const { id, step, before, value, after, choices } = question;
  const chosen = answer ? (answer.choice ?? own) : null;
  const choose = (choice: string) => onAnswer(choice === own ? { question: id, text: "" } : { question: id, choice });
  return (
    <Paper withBorder p="sm" style={{ overflowWrap: "anywhere" }}>
      <Radio.Group label={t("pin.question", { value, step })} value={chosen} onChange={choose}>
        <Stack gap="xs" mt={4}>
          <Code block style={{ whiteSpace: "pre-wrap" }}>
            {before}
            <Mark>{value}</Mark>
            {after}
          </Code>
          {choices.map(({ key, meaning, text }) => (
            <Radio
              key={key}
              value={key}
              label={
                <>
                  {meaning} <Code>{text}</Code>
                </>
              }
            />
          ))}
          <Radio value={own} label={t("pin.own")} />
        </Stack>
      </Radio.Group>
      {chosen === own && (
        <TextInput
          mt="xs"
          label={t("pin.ownText", { value })}
          value={answer?.text ?? ""}
          onChange={(event) => onAnswer({ question: id, text: event.currentTarget.value })}
        />
      )}
    </Paper>
  );
}
