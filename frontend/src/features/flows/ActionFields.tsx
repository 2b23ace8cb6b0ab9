import { NativeSelect, Select, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { chartKinds } from "@/features/dashboards/values";
import { QueryFields } from "@/features/databases/QueryFields";
import { HttpRequestFields } from "@/features/http/HttpRequestFields";
import type { HttpRequest } from "@/features/http/request";
import { Choice } from "@/ui/Choice";
import { monospaceInput } from "@/ui/styles";
import { AppendVariable } from "@/ui/VariableButtons";
import { ScriptFields } from "./ScriptFields";
import { candidatesFor } from "./steps";
import { type ActionProps, kindOf } from "./values";

const Choices = graphql(`query StepChoices { models(kind: CHAT) { id name } agents { id name } }`);

/** The fields that are particular to a step's kind. */
export function ActionFields(props: ActionProps) {
  const { form, path, step, variables } = props;
  const { t } = useTranslation(["flows", "dashboards"]);
  const [{ data }] = useQuery({ query: Choices, pause: !step.action.model && !step.action.agent });
  const input = (name: string) => form.getInputProps(`${path}.${name}`);

  switch (kindOf(step)) {
    case "model":
      return (
        <>
          <Choice label={t("kind.model")} options={data?.models} {...input("modelId")} />
          <TemplateField {...props} name="prompt" />
        </>
      );
    case "agent":
      return (
        <>
          <Choice label={t("kind.agent")} options={data?.agents} {...input("agentId")} />
          <TemplateField {...props} name="prompt" />
        </>
      );
    case "sql":
      return (
        <QueryFields
          database={input("databaseId")}
          query={input("query")}
          hint={t("queryHint")}
          variables={variables}
        />
      );
    case "http":
      return <HttpStepFields {...props} />;
    case "script":
      return <ScriptFields {...props} />;
    case "chart":
      return (
        <>
          <Select
            label={t("field.rowsOf")}
            description={t("rowsOfHint")}
            allowDeselect={false}
            data={candidatesFor(step, form.values.steps)
              .filter(({ action }) => action.sql)
              .map(({ key }) => key)}
            {...input("step")}
          />
          <NativeSelect
            label={t("field.chart")}
            data={chartKinds.map((value) => ({ value, label: t(`dashboards:kind.${value}`) }))}
            {...input("kind")}
          />
          <TagsInput
            label={t("field.columns")}
            description={t("columnsHint")}
            {...input("columns")}
            value={step.action.chart?.columns ?? []}
          />
          <TextInput label={t("field.title")} {...input("title")} />
        </>
      );
    case "condition":
      return <ExpressionField {...props} name="expression" example="steps.query.count > 0" />;
    case "forEach":
      return <ExpressionField {...props} name="items" example="steps.query.rows" />;
    case "approval":
      return <TemplateField {...props} name="message" />;
  }
}

function HttpStepFields({ form, path, step, variables }: ActionProps) {
  if (!step.action.http) return null;

  function change(request: HttpRequest) {
    form.setFieldValue(path, request);
    // The form clears only the error at the path itself, not those inside it.
    for (const field of Object.keys(form.errors)) {
      if (field.startsWith(`${path}.`)) form.clearFieldError(field);
    }
  }

  return (
    <HttpRequestFields
      key={path}
      value={step.action.http}
      onChange={change}
      errorAt={(field) => form.errors[`${path}.${field}`]}
      variables={variables}
    />
  );
}

/** Text with variables in braces. */
function TemplateField({ form, path, variables, name }: ActionProps & { name: "prompt" | "message" }) {
  const { t } = useTranslation("flows");
  const input = form.getInputProps(`${path}.${name}`);
  return (
    <Stack gap={6}>
      <Textarea label={t(`field.${name}`)} autosize minRows={4} maxRows={14} {...input} />
      <AppendVariable names={variables} value={input.value} onChange={input.onChange} />
    </Stack>
  );
}

/** An expression, in which variables have no braces. */
function ExpressionField({
  form,
  path,
  variables,
  name,
  example,
}: ActionProps & { name: "expression" | "items"; example: string }) {
  const { t } = useTranslation("flows");
  const input = form.getInputProps(`${path}.${name}`);
  return (
    <Stack gap={6}>
      <Textarea
        label={t(`field.${name}`)}
        placeholder={example}
        autosize
        minRows={1}
        maxRows={14}
        styles={monospaceInput}
        {...input}
      />
      <AppendVariable bare names={variables} value={input.value} onChange={input.onChange} />
    </Stack>
  );
}
