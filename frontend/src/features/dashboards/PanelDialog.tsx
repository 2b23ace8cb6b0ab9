import { Button, Checkbox, Group, NativeSelect, Paper, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { client } from "@/api/client";
import { QueryFields } from "@/features/databases/QueryFields";
import { fieldErrors } from "@/lib/errors";
import { browserTimeZone } from "@/lib/format";
import { FormDialog } from "@/ui/FormDialog";
import { ColumnFormats } from "./ColumnFormats";
import { PanelPreview, Preview } from "./PanelPreview";
import { blankPanel, type Panel, panelKinds, type TimeRange, tidy } from "./values";

const variables = ["from", "to", "previous_from", "previous_to", "from_utc", "to_utc"];

interface PanelDialogProps {
  /** Absent for a new panel, which starts with `databaseId`. */
  panel?: Panel;
  databaseId: string;
  timeRange: TimeRange;
  onDone(panel: Panel): void;
  onClose(): void;
}

export function PanelDialog({ panel, databaseId, timeRange, onDone, onClose }: PanelDialogProps) {
  const { t } = useTranslation("dashboards");
  const form = useForm<Panel>({ initialValues: panel ?? blankPanel(databaseId) });
  const [previewed, setPreviewed] = useState<Panel>();
  const [pending, setPending] = useState(false);
  const { kind, text, unit, wide } = form.values;

  /** The server checks the panel, so that a refusal lands on its field while the dialog is still open. */
  async function whenValid(then: (panel: Panel) => void) {
    const checked = tidy(form.getValues());
    setPending(true);
    const { error } = await client.query(Preview, { panel: checked, timeRange, timeZone: browserTimeZone() });
    setPending(false);
    const errors = fieldErrors(error);
    form.setErrors(errors);
    if (Object.keys(errors).length === 0) then(checked);
  }

  return (
    <FormDialog
      title={t(panel ? "editPanel" : "addPanel")}
      size="xl"
      onClose={onClose}
      onSubmit={() => whenValid(onDone)}
      submitLabel={t(panel ? "apply" : "add")}
      pending={pending}
      secondary={
        <Button variant="default" disabled={pending} onClick={() => whenValid(setPreviewed)}>
          {t("preview")}
        </Button>
      }
    >
      <Group align="flex-start" gap="sm">
        <TextInput label={t("panelTitle")} required data-autofocus flex="2 1 200px" {...form.getInputProps("title")} />
        <NativeSelect
          label={t("shows")}
          flex="1 1 140px"
          data={panelKinds.map((value) => ({ value, label: t(`kind.${value}`) }))}
          {...form.getInputProps("kind")}
        />
        {kind === "NUMBER" && (
          <TextInput label={t("numberUnit")} w={100} {...form.getInputProps("unit")} value={unit ?? ""} />
        )}
      </Group>
      {kind === "TEXT" ? (
        <Textarea
          label={t("kind.TEXT")}
          description={t("columns.TEXT", { variable: "{{time_range}}" })}
          autosize
          minRows={5}
          {...form.getInputProps("text")}
          value={text ?? ""}
        />
      ) : (
        <QueryFields
          database={form.getInputProps("databaseId")}
          query={form.getInputProps("query")}
          hint={`${t(`columns.${kind}`)} ${t("rangeHint", { example: "day >= {{from}} AND day < {{to}}" })}`}
          variables={variables}
        />
      )}
      {(kind === "NUMBER" || kind === "TABLE") && <ColumnFormats form={form} />}
      <Checkbox label={t("wide")} checked={Boolean(wide)} onChange={form.getInputProps("wide").onChange} />
      {previewed && (
        <Paper withBorder p="md" role="region" aria-label={t("preview")}>
          <PanelPreview panel={previewed} timeRange={timeRange} />
        </Paper>
      )}
    </FormDialog>
  );
}
