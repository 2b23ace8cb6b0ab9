import { MultiSelect, NativeSelect, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { optionsOf } from "@/lib/options";
import { FormDialog } from "@/ui/FormDialog";
import { type Variable, Variables } from "./queries";

const Choices = graphql(`query VariableChoices { scripts { id name } installation { publicUrl } }`);
const Create = graphql(
  `mutation CreateVariable($input: CreateVariableInput!) { createVariable(input: $input) { id } }`,
);
const Update = graphql(`
  mutation UpdateVariable($id: ID!, $input: UpdateVariableInput!) { updateVariable(id: $id, input: $input) { id } }
`);

const kinds = ["plain", "secret", "connection"] as const;

function kindOf(variable?: Variable): (typeof kinds)[number] {
  if (variable?.oauth) return "connection";
  return variable?.secret ? "secret" : "plain";
}

function valuesOf(variable?: Variable) {
  const client = variable?.oauth;

  return {
    kind: kindOf(variable),
    name: variable?.name ?? "",
    value: variable?.value ?? "",
    hosts: variable?.hosts ?? [],
    scriptIds: variable?.scriptIds ?? [],
    oauth: {
      tokenUrl: client?.tokenUrl ?? "",
      clientId: client?.clientId ?? "",
      authUrl: client?.authUrl ?? "",
      scope: client?.scope ?? "",
    },
  };
}

export function VariableDialog({ variable, onClose }: { variable?: Variable; onClose(): void }) {
  const { t } = useTranslation("variables");
  const [{ data }] = useQuery({ query: Choices });
  const form = useForm({ initialValues: valuesOf(variable) });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: variable,
    valuesOf,
    writeOnly: variable?.secret ? ["value"] : [],
    read: async ({ id }) => (await queryOnce(Variables, {})).variables.find((one) => one.id === id),
  });
  const { kind } = form.values;
  const secret = kind !== "plain";

  function inputOf({ name, value, hosts, scriptIds, oauth }: typeof form.values) {
    return { name, value, ...(secret && { hosts, scriptIds }), ...(kind === "connection" && { oauth }) };
  }

  const submit = form.onSubmit(async (typed) => {
    const saved = variable
      ? update.run((values) => ({ id: variable.id, input: inputOf(values) }))
      : create.run({ input: { ...inputOf(typed), secret } });
    if (await saved) onClose();
  });

  return (
    <FormDialog
      title={variable ? t("editNamed", { name: variable.name }) : t("new")}
      size="lg"
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <NativeSelect
        label={t("kind.label")}
        description={t(`kind.${kind}Hint`)}
        disabled={variable !== undefined}
        data={kinds.map((value) => ({ value, label: t(`kind.${value}`) }))}
        {...form.getInputProps("kind")}
      />
      <TextInput
        label={t("name")}
        placeholder="CRM_KEY"
        spellCheck={false}
        data-autofocus
        {...form.getInputProps("name")}
      />
      {kind === "connection" && (
        <>
          <TextInput
            label={t("tokenUrl")}
            placeholder="https://login.example.com/oauth/token"
            {...form.getInputProps("oauth.tokenUrl")}
          />
          <TextInput
            label={t("authUrl")}
            description={t("authUrlHint", { url: `${data?.installation.publicUrl ?? ""}/oauth/callback` })}
            {...form.getInputProps("oauth.authUrl")}
          />
          <TextInput label={t("scope")} {...form.getInputProps("oauth.scope")} />
          <TextInput label={t("signIn.clientId")} autoComplete="off" {...form.getInputProps("oauth.clientId")} />
        </>
      )}
      {/* Not a password field, which would drop the line breaks of a pasted key. */}
      <Textarea
        label={t(kind === "connection" ? "signIn.clientSecret" : "field.value")}
        placeholder={variable && secret ? t("kept") : undefined}
        autosize
        maxRows={8}
        autoComplete="off"
        spellCheck={false}
        {...form.getInputProps("value")}
      />
      {secret && (
        <>
          <TagsInput
            label={t("hosts")}
            description={t("hostsHint")}
            placeholder="api.example.com"
            splitChars={[",", ";", " "]}
            {...form.getInputProps("hosts")}
          />
          <MultiSelect
            label={t("scripts")}
            description={t("scriptsHint")}
            searchable
            data={optionsOf(data?.scripts)}
            {...form.getInputProps("scriptIds")}
          />
        </>
      )}
    </FormDialog>
  );
}
