import { Checkbox, Fieldset, Grid, Group, NativeSelect, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { SecretsNotice } from "@/features/sharing/SecretsNotice";
import { CodeEditor } from "@/ui/CodeEditor";
import { EditorFrame } from "@/ui/EditorFrame";
import { Section } from "@/ui/Section";
import { folderOptions } from "./folders";
import { interpreters } from "./interpreters";
import { ScriptVersions } from "./ScriptVersions";
import { InputFields, SecretFields } from "./VariableFields";
import { EditedScript, type Script, type ScriptValues, toInput, toValues } from "./values";

const Folders = graphql(`query ScriptFolders { scriptFolders { id name parentId canEdit } }`);
const StoredScript = graphql(`query StoredScript($id: ID!) { script(id: $id) { ...EditedScript } }`, [EditedScript]);
const Create = graphql(`mutation CreateScript($input: CreateScriptInput!) { createScript(input: $input) { id } }`);
const Update = graphql(
  `mutation UpdateScript($id: ID!, $input: UpdateScriptInput!) { updateScript(id: $id, input: $input) { id stoppedSchedules { name ownerName } } }`,
);

/** Edits `script`, or else makes a new one in `folderId`. */
export function ScriptEditor({ script, folderId }: { script?: Script; folderId?: string }) {
  const { t } = useTranslation("scripts");
  const navigate = useNavigate();
  const folders = useQuery({ query: Folders })[0].data?.scriptFolders ?? [];
  const form = useForm<ScriptValues>({ initialValues: toValues(script, folderId) });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: script,
    valuesOf: toValues,
    writeOnly: ["secrets", "secrets.value"],
    read: async ({ id }) => (await queryOnce(StoredScript, { id })).script,
    success: t("saved"),
  });
  const readOnly = script?.canEdit === false;

  async function save() {
    if (script) {
      await update.run((values) => ({ id: script.id, input: toInput(values) }));
      return;
    }
    const data = await create.run({ input: toInput(form.getValues()) });
    if (data) await navigate({ to: "/scripts/$scriptId", params: { scriptId: data.createScript.id } });
  }

  return (
    <EditorFrame onSave={save} unsaved={form.isDirty} readOnly={readOnly}>
      <Grid>
        <Grid.Col span={{ base: 12, lg: 7 }}>
          <Stack>
            {script && <SecretsNotice id={script.id} />}
            <Section title={t("code")} description={t("codeHint")}>
              <Fieldset variant="unstyled" disabled={readOnly}>
                <Group gap="sm" align="flex-start">
                  <TextInput label={t("name")} flex="1 1 200px" {...form.getInputProps("name")} />
                  <NativeSelect
                    label={t("interpreter")}
                    data={Object.entries(interpreters).map(([value, { label }]) => ({ value, label }))}
                    {...form.getInputProps("interpreter")}
                  />
                </Group>
              </Fieldset>
              <CodeEditor
                label={t("source")}
                language={interpreters[form.values.interpreter].language}
                minHeight={320}
                readOnly={readOnly}
                {...form.getInputProps("source")}
              />
            </Section>
            {script && <ScriptVersions id={script.id} onRestore={readOnly ? undefined : form.setValues} />}
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, lg: 5 }}>
          <Fieldset variant="unstyled" disabled={readOnly}>
            <Stack>
              <Section title={t("details")}>
                <TextInput label={t("description")} {...form.getInputProps("description")} />
                <NativeSelect
                  label={t("folder")}
                  data={folderOptions(
                    folders,
                    folders.filter(({ id, canEdit }) => canEdit || id === script?.folderId),
                    t("all"),
                  )}
                  {...form.getInputProps("folderId")}
                />
                <Checkbox
                  label={t("safeToRepeat")}
                  description={t("safeToRepeatHint")}
                  {...form.getInputProps("safeToRepeat", { type: "checkbox" })}
                />
              </Section>
              <InputFields form={form} />
              <SecretFields form={form} />
            </Stack>
          </Fieldset>
        </Grid.Col>
      </Grid>
    </EditorFrame>
  );
}
