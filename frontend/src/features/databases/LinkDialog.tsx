import { Alert, Button, SimpleGrid, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { errorMessage, fieldErrors } from "@/lib/errors";
import { DurationInput } from "@/ui/DurationInput";
import { FormDialog } from "@/ui/FormDialog";
import { chosenTable, LinkPreview } from "./LinkPreview";
import { LinkSourceFields } from "./LinkSourceFields";
import { type Link, type LinkOptions, linkValues, RefreshLink, sourceOf } from "./link";
import { SheetFields } from "./sheet";

const PreviewLink = graphql(
  `query PreviewLink($input: LinkTableInput!) { previewLink(input: $input) { ...SheetFields } }`,
  [SheetFields],
);
const LinkTable = graphql(`mutation LinkTable($input: LinkTableInput!) { linkTable(input: $input) { id } }`);
const UpdateLink = graphql(`
  mutation UpdateLinkedTable($id: ID!, $input: UpdateLinkedTableInput!) { updateLinkedTable(id: $id, input: $input) { databaseId } }
`);

/** The fields under which the dialog shows an error. */
const shownField = /^(url|file|scheduleId|table|headers|options\.(path|encoding))\b/;

interface LinkDialogProps {
  /** The database that takes the table; without it, a new one is made. */
  databaseId?: string;
  /** The link to edit. */
  link?: Link;
  onClose(): void;
  onSaved(databaseId: string): void;
}

/** Shows what a source holds, and links it once no question is open. */
export function LinkDialog({ databaseId, link, onClose, onSaved }: LinkDialogProps) {
  const { t } = useTranslation("databases");
  const form = useForm({ initialValues: linkValues(link) });
  const [options, setOptions] = useState<LinkOptions>(link?.options ?? {});
  const create = useAction(LinkTable, { form, success: t("link.done") });
  const update = useAction(UpdateLink, { form });
  const refresh = useAction(RefreshLink, { success: t("link.refreshed") });
  const pending = create.pending || update.pending || refresh.pending;

  const source = sourceOf(form.values);
  // A source is called only when the user says so, since a half-typed address may be someone else's.
  const [sourceToRead, setSourceToRead] = useState(link && JSON.stringify(source));
  const isRead = sourceToRead === JSON.stringify(source);
  const [settledOptions] = useDebouncedValue(options, 400);
  const [preview, readAgain] = useQuery({
    query: PreviewLink,
    variables: { input: { ...source, databaseId, table: link?.name ?? "table", options: settledOptions } },
    pause: !isRead || pending,
  });
  const failure = isRead ? preview.error : undefined;
  const errors = fieldErrors(failure);
  const tables = (isRead && preview.data?.previewLink) || [];
  const chosen = chosenTable(tables, options);
  const isAnswered = chosen && !chosen.question && !preview.fetching && settledOptions === options;

  function read() {
    if (isRead) readAgain();
    setSourceToRead(JSON.stringify(source));
  }

  const submit = form.onSubmit(async ({ table, name, private: isPrivate, maxAge }) => {
    const input = { ...source, maxAge, options };
    if (link) {
      const saved = await update.run({ id: link.id, input });
      if (!saved) return;
      await refresh.run({ id: link.id });
      onSaved(saved.updateLinkedTable.databaseId);
      return;
    }
    const place = databaseId ? { databaseId } : { name: name || undefined, private: isPrivate };
    const made = await create.run({ input: { ...input, ...place, table } });
    if (made) onSaved(made.linkTable.id);
  });

  return (
    <FormDialog
      title={link ? t("link.edit", { name: link.name }) : t("link.open")}
      size="xl"
      onClose={onClose}
      onSubmit={submit}
      submitLabel={link ? t("save") : t("link.submit")}
      submitDisabled={!link && !isAnswered}
      pending={pending}
    >
      <LinkSourceFields form={form} errorAt={(path) => errors[path] ?? form.errors[path]} />
      <Button variant="default" w="fit-content" loading={isRead && preview.fetching} onClick={read}>
        {t("link.read")}
      </Button>
      {failure && !Object.keys(errors).some((field) => shownField.test(field)) && (
        <Alert color="red">{errorMessage(failure) || t("error.tryAgain")}</Alert>
      )}
      <LinkPreview
        tables={tables}
        options={options}
        errors={errors}
        onChange={(change) => setOptions({ ...options, ...change })}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {!link && <TextInput label={t("import.table")} placeholder="orders" {...form.getInputProps("table")} />}
        {!databaseId && (
          <TextInput label={t("import.name")} placeholder={t("link.asTable")} {...form.getInputProps("name")} />
        )}
      </SimpleGrid>
      <DurationInput label={t("link.maxAge")} description={t("link.maxAgeHint")} {...form.getInputProps("maxAge")} />
      {!databaseId && (
        <Switch
          label={t("private")}
          description={t("privateHint")}
          {...form.getInputProps("private", { type: "checkbox" })}
        />
      )}
    </FormDialog>
  );
}
