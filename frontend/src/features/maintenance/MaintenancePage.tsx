import { Badge, Button, Select, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconBarrierBlock, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { TagField } from "@/features/schedules/TagField";
import { browserTimeZone, formatDateTime, formatDuration, hour } from "@/lib/format";
import { fromWallTime, toWallTime, zoneOptions } from "@/lib/wallTime";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { DurationInput } from "@/ui/DurationInput";
import { EmptyState } from "@/ui/EmptyState";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { WallTimeField } from "@/ui/WallTimeField";

const Windows = graphql(`query MaintenanceWindows { maintenanceWindows { id name tag cron duration hold nextStart } }`);
const Create = graphql(`
  mutation CreateMaintenanceWindow($input: CreateMaintenanceWindowInput!) { createMaintenanceWindow(input: $input) { id } }
`);
const Delete = graphql(`mutation DeleteMaintenanceWindow($id: ID!) { deleteMaintenanceWindow(id: $id) }`);

export function MaintenancePage() {
  const { t } = useTranslation("maintenance");
  const query = useQuery({ query: Windows });
  const remove = useAction(Delete);
  const [creating, setCreating] = useState(false);

  async function askToDelete({ id, name }: { id: string; name: string }) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Page
      title={t("page.maintenance")}
      description={t("intro")}
      actions={
        <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setCreating(true)}>
          {t("new")}
        </Button>
      }
    >
      <QueryState query={query}>
        {({ maintenanceWindows }) => (
          <DataTable
            label={t("page.maintenance")}
            rows={maintenanceWindows}
            empty={<EmptyState icon={IconBarrierBlock} title={t("empty")} />}
            columns={[
              {
                header: t("name"),
                cell: ({ name, tag, cron, hold }) => (
                  <NameCell name={name} detail={[t(hold ? "holds" : "skips"), tag, cron].filter(Boolean).join(" · ")} />
                ),
              },
              {
                header: t("field.startAt"),
                cell: ({ nextStart }) => {
                  if (!nextStart) return t("over");
                  return Date.parse(nextStart) <= Date.now() ? (
                    <Badge color="orange">{t("open")}</Badge>
                  ) : (
                    formatDateTime(nextStart)
                  );
                },
              },
              { header: t("duration"), visibleFrom: "sm", cell: ({ duration }) => formatDuration(duration) },
            ]}
            actions={(window) => (
              <IconButton
                icon={IconTrash}
                label={t("deleteNamed", { name: window.name })}
                onClick={() => askToDelete(window)}
              />
            )}
          />
        )}
      </QueryState>
      {creating && <WindowDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}

function WindowDialog({ onClose }: { onClose(): void }) {
  const { t } = useTranslation("maintenance");
  const timeZone = browserTimeZone();
  const form = useForm({
    initialValues: {
      name: "",
      tag: "",
      recurs: false,
      startAt: toWallTime(Date.now(), timeZone),
      cron: "0 2 * * 0",
      timeZone,
      duration: hour,
      hold: false,
    },
    validate: { duration: (duration) => !duration && t("required") },
  });
  const create = useAction(Create, { form });
  const submit = form.onSubmit(async ({ recurs, startAt, cron, ...values }) => {
    const when = recurs ? { cron } : { startAt: fromWallTime(startAt, values.timeZone) };
    if (await create.run({ input: { ...values, ...when } })) onClose();
  });
  return (
    <FormDialog title={t("new")} submitLabel={t("create")} pending={create.pending} onSubmit={submit} onClose={onClose}>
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
        data={zoneOptions(timeZone)}
        {...form.getInputProps("timeZone")}
      />
      <DurationInput label={t("duration")} {...form.getInputProps("duration")} />
      <TagField {...form.getInputProps("tag")} />
      <Switch label={t("hold")} description={t("holdHint")} {...form.getInputProps("hold", { type: "checkbox" })} />
    </FormDialog>
  );
}
