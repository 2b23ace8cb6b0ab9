import { NativeSelect, Switch, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { FormDialog } from "@/ui/FormDialog";
import { type Base, BaseFields } from "./queries";

const Models = graphql(`query EmbeddingModels { models(kind: EMBEDDING) { id name providerName } }`);
const StoredBase = graphql(`query StoredBase($id: ID!) { knowledgeBase(id: $id) { ...BaseFields } }`, [BaseFields]);
const CreateBase = graphql(`
  mutation CreateKnowledgeBase($input: CreateKnowledgeBaseInput!) { saved: createKnowledgeBase(input: $input) { id } }
`);
const UpdateBase = graphql(`
  mutation UpdateKnowledgeBase($id: ID!, $input: UpdateKnowledgeBaseInput!) {
    saved: updateKnowledgeBase(id: $id, input: $input) { id }
  }
`);

interface BaseDialogProps {
  /** Absent for a new one. */
  base?: Base;
  onClose(): void;
  onSaved(id: string): void;
}

function valuesOf(base?: Base) {
  return {
    name: base?.name ?? "",
    description: base?.description ?? "",
    private: base?.private ?? false,
    embeddingModelId: base?.embeddingModelId ?? "",
  };
}

export function BaseDialog({ base, onClose, onSaved }: BaseDialogProps) {
  const { t } = useTranslation("knowledge");
  const viewer = useViewer();
  const isOwnerOrAdmin = !base || viewer.admin || viewer.id === base.owner.id;
  const [{ data }] = useQuery({ query: Models });
  const storedModel = base?.embeddingModelId ?? "";
  const form = useForm({
    initialValues: valuesOf(base),
    validate: { name: (name) => !name.trim() && t("required") },
  });
  const create = useAction(CreateBase, { form });
  const update = useEdit(UpdateBase, {
    form,
    stored: base,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredBase, { id })).knowledgeBase,
  });

  async function save({ embeddingModelId, ...fields }: typeof form.values) {
    const input = { ...fields, embeddingModelId: embeddingModelId || undefined };
    const saving = base ? update.run((values) => ({ id: base.id, input: values })) : create.run({ input });
    const result = await saving;
    if (result) onSaved(result.saved.id);
  }

  const models =
    data?.models.map(({ id, name, providerName }) => ({ value: id, label: `${name} (${providerName})` })) ?? [];
  if (storedModel && !models.some(({ value }) => value === storedModel))
    models.push({ value: storedModel, label: t("modelHidden") });
  return (
    <FormDialog
      title={base ? t("editNamed", { name: base.name }) : t("new")}
      size="lg"
      onClose={onClose}
      onSubmit={form.onSubmit(save)}
      pending={create.pending || update.pending}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <Textarea
        label={t("description")}
        description={t("descriptionHint")}
        autosize
        minRows={2}
        {...form.getInputProps("description")}
      />
      <NativeSelect
        label={t("model")}
        description={t("modelHint")}
        disabled={!isOwnerOrAdmin}
        data={[{ value: "", label: t("none") }, ...models]}
        {...form.getInputProps("embeddingModelId")}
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
