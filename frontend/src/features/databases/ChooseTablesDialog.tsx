import { TagsInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { FormDialog } from "@/ui/FormDialog";
import { type Catalog, StoredCatalog, type Table, UpdateCatalog } from "./catalog";

interface ChooseTablesDialogProps {
  catalog: Catalog;
  tables: Table[];
  onClose(): void;
}

const valuesOf = ({ tables }: Catalog) => ({ tables });

/** The tables, schemas and patterns that models are shown. */
export function ChooseTablesDialog({ catalog, tables, onClose }: ChooseTablesDialogProps) {
  const { t } = useTranslation("databases");
  const form = useForm({ initialValues: valuesOf(catalog) });
  const update = useEdit(UpdateCatalog, {
    form,
    stored: catalog,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredCatalog, { id })).database,
  });
  const [search, setSearch] = useState("");
  const names = useMemo(() => tables.map(({ name }) => name), [tables]);

  async function save() {
    const saved = await update.run((input) => ({ id: catalog.id, input }));
    if (saved) onClose();
  }

  return (
    <FormDialog title={t("catalog.choose")} size="lg" onClose={onClose} onSubmit={save} pending={update.pending}>
      <TagsInput
        label={t("catalog.chosen")}
        description={t("catalog.chosenHint")}
        placeholder={form.values.tables.length === 0 ? t("catalog.all") : undefined}
        // Suggestions cover the Save button, so they show only while a name is being typed.
        data={search ? names : []}
        searchValue={search}
        onSearchChange={setSearch}
        limit={25}
        {...form.getInputProps("tables")}
        error={Object.values(form.errors)[0]}
      />
    </FormDialog>
  );
}
