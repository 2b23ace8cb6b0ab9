import { FileInput, SimpleGrid, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { IconFileSpreadsheet } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { CombinedError, useQuery } from "urql";
import { graphql, type Schema } from "@/api/graphql";
import { upload } from "@/api/upload";
import { useAction } from "@/api/useAction";
import { errorMessage, fieldErrors } from "@/lib/errors";
import { EncodingInput } from "@/ui/EncodingInput";
import { FormDialog } from "@/ui/FormDialog";
import { Loading } from "@/ui/QueryState";
import { SheetPreview } from "./SheetPreview";
import { type Sheet, SheetFields, type SheetOptions } from "./sheet";

const PreviewImport = graphql(
  `query PreviewImport($input: ImportTablesInput!) { previewImport(input: $input) { ...SheetFields } }`,
  [SheetFields],
);
const ImportTables = graphql(`
  mutation ImportTables($input: ImportTablesInput!) { importTables(input: $input) { database { id } } }
`);

interface ImportDialogProps {
  /** The database that takes the tables; without it, a new one is made. */
  databaseId?: string;
  onClose(): void;
  onImported(databaseId: string): void;
}

/** The options of one table, with the sheet and the part that they are for. */
type TableOptions = Schema<"ImportSheetInput">;

const keyOf = (sheet: Sheet) => `${sheet.part} ${sheet.sheet ?? ""}`;

/** Shows what a file will become, and stores it once no question is open. */
export function ImportDialog({ databaseId, onClose, onImported }: ImportDialogProps) {
  const { t } = useTranslation("databases");
  const form = useForm({ initialValues: { name: "", private: false, encoding: "", hiddenSheets: false } });
  const [chosen, setChosen] = useState<{ file: File | null; sent?: { id: string } | CombinedError }>({ file: null });
  const [options, setOptions] = useState<Record<string, TableOptions>>({});
  const store = useAction(ImportTables, { mayStopSchedules: Boolean(databaseId), form, success: t("import.done") });

  async function choose(file: File | null) {
    setChosen({ file });
    setOptions({});
    const sent = file ? await upload(file) : undefined;
    setChosen((now) => (now.file === file ? { file, sent } : now));
  }

  function changeOptions(sheet: Sheet, change: SheetOptions) {
    const own = { ...options[keyOf(sheet)], ...change, sheet: sheet.sheet ?? "", part: sheet.part };
    // When a table's end moves, the later tables of its sheet change, so their options no longer apply.
    const movesEnd = "split" in change || "sideBySide" in change;
    const outdated = (other: TableOptions) => movesEnd && other.sheet === own.sheet && (other.part ?? 1) > own.part;
    const kept = Object.entries(options).filter(([, other]) => !outdated(other));
    setOptions({ ...Object.fromEntries(kept), [keyOf(sheet)]: own });
  }

  const { file, sent } = chosen;
  const uploadError = sent instanceof CombinedError ? sent : undefined;
  const uploadId = sent instanceof CombinedError ? undefined : sent?.id;
  const sheets = Object.values(options);
  const { encoding, hiddenSheets } = form.values;
  const input = { uploadId: uploadId ?? "", databaseId, encoding: encoding || undefined, hiddenSheets, sheets };
  // A sheet that is left out stays in the preview, so that it can be taken back.
  const asked = JSON.stringify({ ...input, sheets: sheets.map(({ skip, onConflict, ...reading }) => reading) });
  const [settled] = useDebouncedValue(asked, 300);
  const [preview] = useQuery({
    query: PreviewImport,
    variables: { input: JSON.parse(settled) },
    pause: !uploadId || settled !== asked || store.pending,
  });
  const shown = (uploadId && preview.data?.previewImport) || [];
  const failure = uploadId ? preview.error : uploadError;
  const { encoding: encodingError } = fieldErrors(failure);
  const previewIsCurrent = Boolean(uploadId) && !preview.fetching && settled === asked;
  const waiting = Boolean(file) && !failure && !previewIsCurrent;
  const taken = shown.filter((sheet) => !options[keyOf(sheet)]?.skip);
  const hasOpenQuestion = taken.some((sheet) => sheet.question || (sheet.exists && !options[keyOf(sheet)]?.onConflict));

  const submit = form.onSubmit(async ({ name, private: isPrivate }) => {
    const place = databaseId ? {} : { name: name || undefined, private: isPrivate };
    const made = await store.run({ input: { ...input, ...place } });
    if (made) onImported(made.importTables.database.id);
  });

  return (
    <FormDialog
      title={t("import.open")}
      size="xl"
      onClose={onClose}
      onSubmit={submit}
      submitLabel={t("import.submit")}
      submitDisabled={waiting || hasOpenQuestion || taken.length === 0}
      pending={store.pending}
    >
      <FileInput
        label={t("import.file")}
        description={t("import.fileHint")}
        placeholder={t("chooseFile")}
        accept=".csv,.tsv,.txt,.xlsx"
        leftSection={<IconFileSpreadsheet size={16} aria-hidden />}
        value={file}
        error={failure && !encodingError && (errorMessage(failure) || t("error.tryAgain"))}
        onChange={choose}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {!databaseId && (
          <TextInput label={t("import.name")} placeholder={t("import.fromFile")} {...form.getInputProps("name")} />
        )}
        {(encodingError || form.values.encoding) && (
          <EncodingInput {...form.getInputProps("encoding")} error={encodingError} />
        )}
      </SimpleGrid>
      {!databaseId && (
        <Switch
          label={t("private")}
          description={t("privateHint")}
          {...form.getInputProps("private", { type: "checkbox" })}
        />
      )}
      {file?.name.toLowerCase().endsWith(".xlsx") && (
        <Switch
          label={t("import.hiddenSheets")}
          checked={hiddenSheets}
          onChange={(event) => {
            form.setFieldValue("hiddenSheets", event.currentTarget.checked);
            // Options may be for a sheet that is no longer read.
            setOptions({});
          }}
        />
      )}
      {waiting && shown.length === 0 && <Loading />}
      {shown.map((sheet) => (
        <SheetPreview
          key={keyOf(sheet)}
          sheet={sheet}
          optional={shown.length > 1}
          options={options[keyOf(sheet)] ?? {}}
          onChange={(change) => changeOptions(sheet, change)}
        />
      ))}
    </FormDialog>
  );
}
