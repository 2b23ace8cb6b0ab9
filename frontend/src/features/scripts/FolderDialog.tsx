import { NativeSelect, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { FormDialog } from "@/ui/FormDialog";
import { ancestry, type Folder, folderOptions } from "./folders";

const StoredFolders = graphql(`query StoredFolders { scriptFolders { id revision name parentId } }`);
const Create = graphql(`
  mutation CreateScriptFolder($input: CreateScriptFolderInput!) { createScriptFolder(input: $input) { id } }
`);
const Update = graphql(`
  mutation UpdateScriptFolder($id: ID!, $input: UpdateScriptFolderInput!) {
    updateScriptFolder(id: $id, input: $input) { id }
  }
`);

interface FolderDialogProps {
  /** Absent for a new one, which goes into `parentId`. */
  folder?: Folder;
  parentId?: string;
  folders: (Folder & { canEdit: boolean })[];
  onClose(): void;
}

const valuesOf = ({ name, parentId }: Pick<Folder, "name" | "parentId">) => ({ name, parentId: parentId ?? "" });

export function FolderDialog({ folder, parentId, folders, onClose }: FolderDialogProps) {
  const { t } = useTranslation("scripts");
  const form = useForm({
    initialValues: valuesOf(folder ?? { name: "", parentId: parentId ?? null }),
  });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: folder,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredFolders, {})).scriptFolders.find((one) => one.id === id),
  });
  const parents = folders.filter(
    ({ id, canEdit }) =>
      id === folder?.parentId || (canEdit && !ancestry(folders, id).some((f) => f.id === folder?.id)),
  );

  const submit = form.onSubmit(async (input) => {
    const saved = folder ? update.run((values) => ({ id: folder.id, input: values })) : create.run({ input });
    if (await saved) onClose();
  });

  return (
    <FormDialog
      title={folder?.name ?? t("newFolder")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <NativeSelect
        label={t("inFolder")}
        description={t("folderHint")}
        data={folderOptions(folders, parents, t("all"))}
        {...form.getInputProps("parentId")}
      />
    </FormDialog>
  );
}
