import { Button, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { FormDialog } from "@/ui/FormDialog";
import { ColumnLine } from "./ColumnLine";
import { type Catalog, isAbout, isOnColumn, StoredCatalog, type Table, UpdateCatalog } from "./catalog";
import { useSearch } from "./useSearch";

interface NotesDialogProps {
  catalog: Catalog;
  table: Table;
  all: Table[];
  onClose(): void;
}

/** The server's limit on a note, in characters. */
const maxNote = 2000;

const valuesOf = ({ notes }: Catalog) => ({ notes });

/** Edits the notes on one table and its columns. The form holds all of the database's notes, since they are saved as one list. */
export function NotesDialog({ catalog, table, all, onClose }: NotesDialogProps) {
  const { t } = useTranslation("databases");
  const form = useForm({ initialValues: valuesOf(catalog) });
  const update = useEdit(UpdateCatalog, {
    form,
    stored: catalog,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredCatalog, { id })).database,
  });
  const { field, shown, showMore } = useSearch(table.columns, t("catalog.findColumn"));
  const isOwn = useMemo(() => isAbout(table, all), [table, all]);
  const { notes } = form.values;

  function noteProps(column: string | null) {
    // YAML may give one place several notes, which models read as one.
    const here = notes.filter((note) => isOwn(note) && isOnColumn(note, column));
    const [first] = here;

    function write(text: string) {
      const others = notes.filter((note) => !here.includes(note));
      const place = first ? notes.indexOf(first) : notes.length;
      const written = { ...(first ?? { table: table.name, column }), text };
      form.setFieldValue("notes", text === "" ? others : others.toSpliced(place, 0, written));
    }
    return {
      autosize: true,
      maxLength: maxNote,
      value: here.map(({ text }) => text).join(" "),
      onChange: (event: { currentTarget: HTMLTextAreaElement }) => write(event.currentTarget.value),
    };
  }

  async function save() {
    const saved = await update.run((values) => ({
      id: catalog.id,
      input: { notes: values.notes.filter(({ text }) => text.trim() !== "") },
    }));
    if (saved) onClose();
  }

  return (
    <FormDialog
      title={t("catalog.notesOn", { name: table.name })}
      size="lg"
      onClose={onClose}
      onSubmit={save}
      pending={update.pending}
    >
      <Textarea
        label={t("catalog.tableNote")}
        description={table.comment}
        placeholder={t("catalog.noteHint")}
        minRows={2}
        data-autofocus
        error={Object.values(form.errors)[0]}
        {...noteProps(null)}
      />
      {field}
      {shown.map((column) => (
        <Textarea
          key={column.name}
          label={<ColumnLine column={column} />}
          description={column.comment}
          {...noteProps(column.name)}
        />
      ))}
      {showMore && (
        <Button variant="subtle" onClick={showMore}>
          {t("showMore")}
        </Button>
      )}
    </FormDialog>
  );
}
