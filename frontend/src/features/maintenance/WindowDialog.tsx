import { Select, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { TagField } from "@/features/schedules/TagField";
import { browserTimeZone, hour } from "@/lib/format";
import { fromWallTime, toWallTime, zoneOptions } from "@/lib/wallTime";
import { DurationInput } from "@/ui/DurationInput";
import { FormDialog } from "@/ui/FormDialog";
import { WallTimeField } from "@/ui/WallTimeField";
import { type MaintenanceWindow, Windows } from "./queries";

const Create = graphql(`
  mutation CreateMaintenanceWindow($input: CreateMaintenanceWindowInput!) { createMaintenanceWindow(input: $input) { id } }
`);
const Update = graphql(`
  mutation UpdateMaintenanceWindow($id: ID!, $input: UpdateMaintenanceWindowInput!) {
    updateMaintenanceWindow(id: $id, input: $input) { id }
  }
`);

/** `now` is the start that is offered to a window that has none. */
function valuesOf(now: number, window?: MaintenanceWindow) {
  const timeZone = window?.timeZone ?? browserTimeZone();
  return {
    name: window?.name ?? "",
    tag: window?.tag ?? "",
    recurs: Boolean(window?.cron),
    startAt: toWallTime(window?.startAt ? Date.parse(window.startAt) : now, timeZone),
    cron: window?.cron || "0 2 * * 0",
    timeZone,
    duration: window?.duration ?? hour,
    hold: window?.hold ?? false,
  };
}

function inputOf({ recurs, startAt, cron, ...values }: ReturnType<typeof valuesOf>) {
  return { ...values, ...(recurs ? { cron } : { startAt: fromWallTime(startAt, values.timeZone) }) };
}

export function WindowDialog({ window, onClose }: { window?: MaintenanceWindow; onClose(): void }) {
  const { t } = useTranslation("maintenance");
  const [openedAt] = useState(Date.now);
  const form = useForm({
    initialValues: valuesOf(openedAt, window),
    validate: { duration: (duration) => !duration && t("required") },
  });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: window,
    valuesOf: (stored: MaintenanceWindow) => valuesOf(openedAt, stored),
    read: async ({ id }) => (await queryOnce(Windows, {})).maintenanceWindows.find((one) => one.id === id),
  });
  const submit = form.onSubmit(async (entered) => {
    const saved = window
      ? update.run((values) => ({ id: window.id, input: inputOf(values) }))
      : create.run({ input: inputOf(entered) });
    if (await saved) onClose();
  });
  return (
    <FormDialog
      title={window ? t("editNamed", { name: window.name }) : t("new")}
      submitLabel={t(window ? "save" : "create")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <Switch label={t("recurs")} {...form.getInputProps("recurs", { type: "checkbox" })} />
      {form.values.recurs ? (
        <TextInput label={t("field.cron")} description={t("cronHint")} {...form.getInputProps("cron")} />
      ) : (
        <WallTimeField label={t("field.startAt")} {...form.getInputProps("startAt")} value={form.values.startAt} />
      )}
      <Select
        label={t("field.timeZone")}
        searchable
        allowDeselect={false}
        data={zoneOptions(form.values.timeZone)}
        {...form.getInputProps("timeZone")}
      />
      <DurationInput label={t("duration")} {...form.getInputProps("duration")} />
      <TagField {...form.getInputProps("tag")} />
      <Switch label={t("hold")} description={t("holdHint")} {...form.getInputProps("hold", { type: "checkbox" })} />
    </FormDialog>
  );
}
