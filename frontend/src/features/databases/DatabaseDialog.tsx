import { Switch, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { FormDialog } from "@/ui/FormDialog";
import { monospaceInput } from "@/ui/styles";
import { isBigQuery, isServiceAccountKey, withKey } from "./bigQuery";
import { type Database, DatabaseFields } from "./queries";

const StoredDatabase = graphql(`query StoredDatabase($id: ID!) { database(id: $id) { ...DatabaseFields } }`, [
  DatabaseFields,
]);
const CreateDatabase = graphql(`
  mutation CreateDatabase($input: CreateDatabaseInput!) { saved: createDatabase(input: $input) { id } }
`);
const UpdateDatabase = graphql(`
  mutation UpdateDatabase($id: ID!, $input: UpdateDatabaseInput!) { saved: updateDatabase(id: $id, input: $input) { id } }
`);

interface DatabaseDialogProps {
  /** Absent for a new one. */
  database?: Database;
  onClose(): void;
  onSaved(id: string): void;
}

function valuesOf(database?: Database) {
  return {
    name: database?.name ?? "",
    description: database?.description ?? "",
    private: database?.private ?? false,
    url: "",
    key: "",
  };
}

function inputOf({ key, ...values }: ReturnType<typeof valuesOf>) {
  return { ...values, url: withKey(values.url, key) };
}

export function DatabaseDialog({ database, onClose, onSaved }: DatabaseDialogProps) {
  const { t } = useTranslation("databases");
  const viewer = useViewer();
  const urlHint = t(viewer.admin ? "urlHintAdmin" : "urlHint");
  const isOwnerOrAdmin = !database || viewer.admin || viewer.id === database.owner.id;
  const form = useForm({
    initialValues: valuesOf(database),
    validate: {
      name: (name) => !name.trim() && t("required"),
      url: (url) => !database && !url.trim() && t("required"),
      key: (key, { url }) => isBigQuery(url) && key.trim() !== "" && !isServiceAccountKey(key) && t("keyInvalid"),
    },
  });
  const create = useAction(CreateDatabase, { form });
  const update = useEdit(UpdateDatabase, {
    form,
    stored: database,
    valuesOf,
    writeOnly: ["url", "key"],
    read: async ({ id }) => (await queryOnce(StoredDatabase, { id })).database,
  });

  async function save(typed: typeof form.values) {
    const saving = database
      ? update.run((values) => ({
          id: database.id,
          input: { ...inputOf(values), url: inputOf(values).url || undefined },
        }))
      : create.run({ input: inputOf(typed) });
    const result = await saving;
    if (result) onSaved(result.saved.id);
  }

  return (
    <FormDialog
      title={database ? t("editNamed", { name: database.name }) : t("connect")}
      size="lg"
      onClose={onClose}
      onSubmit={form.onSubmit(save)}
      pending={create.pending || update.pending}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      {database?.kind !== "UPLOAD" && isOwnerOrAdmin && (
        <TextInput
          label={t("url")}
          autoComplete="off"
          spellCheck={false}
          placeholder={database?.address ?? "postgres://reader:password@host/sales"}
          description={database ? t(database.kind === "BIGQUERY" ? "urlKeptBigQuery" : "urlKept") : urlHint}
          {...form.getInputProps("url")}
        />
      )}
      {isBigQuery(form.values.url) && (
        <Textarea
          label={t("key")}
          description={t("keyHint")}
          rows={4}
          autoComplete="off"
          spellCheck={false}
          styles={monospaceInput}
          {...form.getInputProps("key")}
        />
      )}
      <Textarea
        label={t("description")}
        description={t("descriptionHint")}
        autosize
        minRows={2}
        {...form.getInputProps("description")}
      />
      <Switch
        label={t("private")}
        description={t("privateHint")}
        disabled={!isOwnerOrAdmin}
        {...form.getInputProps("private", { type: "checkbox" })}
      />
    </FormDialog>
  );
}
