import {
  Box,
  Button,
  FileInput,
  NativeSelect,
  NumberInput,
  SimpleGrid,
  Stack,
  Switch,
  Text,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconFileSpreadsheet } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { CombinedError } from "urql";
import { client } from "@/api/client";
import { graphql, type ResultOf } from "@/api/graphql";
import { createUploader } from "@/api/upload";
import { capitalize, errorMessage, fieldErrors } from "@/lib/errors";
import { Dialog } from "@/ui/Dialog";
import { Disclosure } from "@/ui/Disclosure";
import { EncodingInput } from "@/ui/EncodingInput";
import { FormDialog } from "@/ui/FormDialog";

const ImportTables = graphql(`
  mutation ImportTables($input: ImportTablesInput!) {
    importTables(input: $input) { database { id } tables { name rows notes } }
  }
`);

const dateOrders = ["DAY_FIRST", "MONTH_FIRST"] as const;
const decimalMarks = ["POINT", "COMMA"] as const;
const readingOptions = ["dateOrder", "decimalMark", "encoding", "headerRow"];

interface ImportDialogProps {
  /** The database that takes the tables; without it, a new one is made. */
  databaseId?: string;
  onClose(): void;
  onImported(databaseId: string): void;
}

export function ImportDialog({ databaseId, onClose, onImported }: ImportDialogProps) {
  const { t } = useTranslation("databases");
  const [send] = useState(createUploader);
  const [pending, setPending] = useState(false);
  const [imported, setImported] = useState<ResultOf<typeof ImportTables>["importTables"]>();
  const form = useForm({
    initialValues: {
      file: null as File | null,
      name: "",
      table: "",
      private: false,
      dateOrder: "",
      decimalMark: "",
      encoding: "",
      headerRow: "" as number | "",
    },
    validate: { file: (file) => !file && t("required") },
  });

  /** An error that names none of the options is about the file. */
  function refuse(error: CombinedError) {
    const named = Object.entries(fieldErrors(error)).filter(([field]) => field in form.values);
    form.setErrors(named.length > 0 ? Object.fromEntries(named) : { file: errorMessage(error) || t("error.tryAgain") });
  }

  async function importFile(file: File, values: typeof form.values) {
    const uploaded = await send(file);
    if (uploaded instanceof CombinedError) return refuse(uploaded);
    const { data, error } = await client.mutation(ImportTables, {
      input: {
        uploadId: uploaded.id,
        ...(databaseId ? { databaseId } : { name: values.name || undefined, private: values.private }),
        table: values.table || undefined,
        dateOrder: dateOrders.find((order) => order === values.dateOrder),
        decimalMark: decimalMarks.find((mark) => mark === values.decimalMark),
        encoding: values.encoding || undefined,
        headerRow: values.headerRow === "" ? undefined : values.headerRow,
      },
    });
    return error ? refuse(error) : setImported(data?.importTables);
  }

  async function submit(values: typeof form.values) {
    if (!values.file) return;
    setPending(true);
    await importFile(values.file, values);
    setPending(false);
  }

  if (imported) {
    const done = () => onImported(imported.database.id);
    return (
      <Dialog onClose={done} title={t("import.done")} size="lg">
        <Stack gap="sm">
          {imported.tables.map(({ name, rows, notes }) => (
            <Box key={name}>
              <Text size="sm">
                <b>{name}</b> · {t("rows", { count: rows })}
              </Text>
              {notes.map((note) => (
                <Text key={note} size="sm" c="dimmed">
                  {capitalize(note)}
                </Text>
              ))}
            </Box>
          ))}
          <Button ml="auto" data-autofocus onClick={done}>
            {t("import.show")}
          </Button>
        </Stack>
      </Dialog>
    );
  }

  const detect = { value: "", label: t("import.detect") };
  return (
    <FormDialog
      title={t("import.open")}
      size="lg"
      onClose={onClose}
      onSubmit={form.onSubmit(submit)}
      submitLabel={t("import.submit")}
      pending={pending}
    >
      <FileInput
        label={t("import.file")}
        description={t("import.fileHint")}
        placeholder={t("chooseFile")}
        accept=".csv,.tsv,.txt,.xlsx"
        leftSection={<IconFileSpreadsheet size={16} aria-hidden />}
        {...form.getInputProps("file")}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {!databaseId && (
          <TextInput label={t("import.name")} placeholder={t("import.fromFile")} {...form.getInputProps("name")} />
        )}
        <TextInput label={t("import.table")} placeholder={t("import.fromFile")} {...form.getInputProps("table")} />
      </SimpleGrid>
      {!databaseId && (
        <Switch
          label={t("private")}
          description={t("privateHint")}
          {...form.getInputProps("private", { type: "checkbox" })}
        />
      )}
      <Disclosure title={t("import.options")} reveal={readingOptions.some((option) => form.errors[option])}>
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <NativeSelect
            label={t("import.dateOrder")}
            data={[detect, ...dateOrders.map((value) => ({ value, label: t(`import.${value}`) }))]}
            {...form.getInputProps("dateOrder")}
          />
          <NativeSelect
            label={t("import.decimalMark")}
            data={[detect, ...decimalMarks.map((value) => ({ value, label: t(`import.${value}`) }))]}
            {...form.getInputProps("decimalMark")}
          />
          <EncodingInput {...form.getInputProps("encoding")} />
          <NumberInput
            label={t("import.headerRow")}
            placeholder={detect.label}
            min={0}
            allowDecimal={false}
            {...form.getInputProps("headerRow")}
          />
        </SimpleGrid>
      </Disclosure>
    </FormDialog>
  );
}
