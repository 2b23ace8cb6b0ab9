import { NativeSelect, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { FormDialog } from "@/ui/FormDialog";
import { ancestry, type Folder, folderOptions } from "./folders";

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

export function FolderDialog({ folder, parentId, folders, onClose }: FolderDialogProps) {
  const { t } = useTranslation("scripts");
  const form = useForm({
    initialValues: { name: folder?.name ?? "", parentId: (folder ? folder.parentId : parentId) ?? "" },
  });
  const create = useAction(Create, { form });
  const update = useAction(Update, { form, editing: { revision: folder?.revision ?? null } });
  const parents = folders.filter(
    ({ id, canEdit }) =>
      id === folder?.parentId || (canEdit && !ancestry(folders, id).some((f) => f.id === folder?.id)),
  );
  return (
    <FormDialog
      title={folder?.name ?? t("newFolder")}
      pending={create.pending || update.pending}
      onSubmit={form.onSubmit(async (input) => {
        if (await (folder ? update.run({ id: folder.id, input }) : create.run({ input }))) onClose();
      })}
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
