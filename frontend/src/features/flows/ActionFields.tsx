import { NativeSelect, Select, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { chartKinds } from "@/features/dashboards/values";
import { Choice } from "@/features/targets/Choice";
import { QueryFields } from "@/features/targets/QueryFields";
import { Variables } from "@/features/targets/Variables";
import type strings from "@/locales/en/flows.json";
import { HttpFields } from "./HttpFields";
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
  const text = (name: keyof typeof strings.field, example?: string) => (
    <Stack gap={6}>
      <Textarea
        label={t(`field.${name}`)}
        placeholder={example}
        autosize
        minRows={example ? 1 : 4}
        maxRows={14}
        styles={example ? { input: { fontFamily: "var(--mantine-font-family-monospace)" } } : undefined}
        {...input(name)}
      />
      <Variables names={variables} bare={Boolean(example)} value={input(name).value} onChange={input(name).onChange} />
    </Stack>
  );

  switch (kindOf(step)) {
    case "model":
      return (
        <>
          <Choice label={t("kind.model")} options={data?.models} {...input("modelId")} />
          {text("prompt")}
        </>
      );
    case "agent":
      return (
        <>
          <Choice label={t("kind.agent")} options={data?.agents} {...input("agentId")} />
          {text("prompt")}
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
      return <HttpFields http={step.action.http} input={input} variables={variables} />;
    case "script":
      return <ScriptFields {...props} />;
    case "chart":
      return (
        <>
          <Select
            label={t("field.rowsOf")}
            description={t("rowsOfHint")}
            allowDeselect={false}
            data={candidatesFor(step, form.values.steps).flatMap(({ key, action }) => (action.sql ? key : []))}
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
      return text("expression", "steps.query.count > 0");
    case "forEach":
      return text("items", "steps.query.rows");
    case "approval":
      return text("message");
  }
}
