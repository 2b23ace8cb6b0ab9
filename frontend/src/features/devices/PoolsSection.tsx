import { Button, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { ShareButton } from "@/features/sharing/ShareButton";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { Section } from "@/ui/Section";
import { type Device, Fleet, type Pool } from "./queries";

const Create = graphql(`mutation CreatePool($input: CreatePoolInput!) { createPool(input: $input) { id } }`);
const Update = graphql(`
  mutation UpdatePool($id: ID!, $input: UpdatePoolInput!) { updatePool(id: $id, input: $input) { id } }
`);
const Delete = graphql(`mutation DeletePool($id: ID!) { deletePool(id: $id) }`);

export function PoolsSection({ pools, devices }: { pools: Pool[]; devices: Device[] }) {
  const { t } = useTranslation("devices");
  const { admin } = useViewer();
  const [editing, setEditing] = useState<Pool | "new">();
  const remove = useAction(Delete, { mayStopSchedules: true });

  const members = (pool: Pool) => devices.filter((device) => device.pool?.id === pool.id);
  const freeSlots = (pool: Pool) =>
    members(pool)
      .filter(({ state }) => state === "IDLE" || state === "BUSY")
      .reduce((sum, { slots, load }) => sum + Math.max(0, slots - load), 0);

  async function askToDelete({ id, name }: Pool) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("pools.deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Section
      title={t("pools.title")}
      description={t("pools.intro")}
      actions={
        (admin || pools.some(({ canEdit }) => canEdit)) && (
          <Button variant="default" onClick={() => setEditing("new")}>
            {t("pools.new")}
          </Button>
        )
      }
    >
      <DataTable
        plain
        label={t("pools.title")}
        rows={pools}
        columns={[
          { header: t("name"), cell: (pool) => <NameCell name={pool.name} detail={pool.description} /> },
          {
            header: t("pools.online"),
            cell: (pool) =>
              t("loadOf", {
                load: members(pool).filter((device) => device.online).length,
                slots: members(pool).length,
              }),
          },
          { header: t("pools.free"), visibleFrom: "xs", cell: freeSlots },
        ]}
        actions={(pool) =>
          pool.canEdit && (
            <>
              <ShareButton compact resourceId={pool.id} name={pool.name} />
              <IconButton icon={IconPencil} label={t("edit")} onClick={() => setEditing(pool)} />
              <IconButton icon={IconTrash} label={t("delete")} onClick={() => askToDelete(pool)} />
            </>
          )
        }
        empty={
          <Text size="sm" c="dimmed">
            {t("pools.empty")}
          </Text>
        }
      />
      {editing && <PoolDialog pool={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

function valuesOf(pool?: Pool) {
  return { name: pool?.name ?? "", description: pool?.description ?? "" };
}

function PoolDialog({ pool, onClose }: { pool?: Pool; onClose(): void }) {
  const { t } = useTranslation("devices");
  const form = useForm({ initialValues: valuesOf(pool) });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: pool,
    valuesOf,
    read: async ({ id }) => (await queryOnce(Fleet, {})).pools.find((one) => one.id === id),
  });

  const submit = form.onSubmit(async (input) => {
    const saved = pool ? update.run((values) => ({ id: pool.id, input: values })) : create.run({ input });
    if (await saved) onClose();
  });

  return (
    <FormDialog
      title={pool ? t("editTitle", { name: pool.name }) : t("pools.new")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <TextInput label={t("description")} {...form.getInputProps("description")} />
    </FormDialog>
  );
}
