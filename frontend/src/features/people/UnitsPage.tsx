import { Button, Group, Select, Text, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { IconCornerDownRight, IconPencil, IconPlus, IconSitemap, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { type Unit, unitOptions, walkUnits } from "./units";

const OrgUnits = graphql(`query OrgUnits { orgUnits { id revision name parentId memberCount } }`);
const CreateOrgUnit = graphql(
  `mutation CreateOrgUnit($input: CreateOrgUnitInput!) { createOrgUnit(input: $input) { id } }`,
);
const UpdateOrgUnit = graphql(`
  mutation UpdateOrgUnit($id: ID!, $input: UpdateOrgUnitInput!) { updateOrgUnit(id: $id, input: $input) { id } }
`);
const DeleteOrgUnit = graphql(`mutation DeleteOrgUnit($id: ID!) { deleteOrgUnit(id: $id) }`);

export function UnitsPage() {
  const { t } = useTranslation("people");
  const query = useQuery({ query: OrgUnits });
  const units = query[0].data?.orgUnits ?? [];
  const remove = useAction(DeleteOrgUnit, { mayStopSchedules: true });
  const [edited, setEdited] = useState<Partial<Unit>>();

  async function askDelete({ id, name }: Unit) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("units.deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Page
      title={t("units.title")}
      description={t("units.hint")}
      actions={
        <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEdited({})}>
          {t("units.new")}
        </Button>
      }
    >
      <QueryState query={query}>
        {() => (
          <DataTable
            label={t("units.title")}
            rows={walkUnits(units)}
            columns={[
              {
                header: t("name"),
                cell: ({ name, path }) => (
                  <Group gap={6} pl={Math.max(path.length - 2, 0) * 22} wrap="nowrap">
                    {path.length > 1 && (
                      <IconCornerDownRight size={16} color="var(--mantine-color-dimmed)" aria-hidden />
                    )}
                    <Text size="sm" fw={550}>
                      {name}
                    </Text>
                  </Group>
                ),
              },
              {
                header: t("members"),
                cell: ({ id, memberCount }) => (
                  <TextLink to="/settings/users" search={{ unit: id }}>
                    {t("userCount", { count: memberCount })}
                  </TextLink>
                ),
              },
            ]}
            actions={(unit) => (
              <>
                <IconButton
                  icon={IconPlus}
                  label={t("units.addBelow")}
                  onClick={() => setEdited({ parentId: unit.id })}
                />
                <IconButton icon={IconPencil} label={t("edit")} onClick={() => setEdited(unit)} />
                <IconButton
                  icon={IconTrash}
                  label={t("delete")}
                  disabledReason={units.some(({ parentId }) => parentId === unit.id) ? t("units.hasChildren") : null}
                  onClick={() => askDelete(unit)}
                />
              </>
            )}
            empty={<EmptyState icon={IconSitemap} title={t("units.empty")} description={t("units.emptyHint")} />}
          />
        )}
      </QueryState>
      {edited && <UnitDialog unit={edited} units={units} onClose={() => setEdited(undefined)} />}
    </Page>
  );
}

function valuesOf(unit: Partial<Unit>) {
  return { name: unit.name ?? "", parentId: unit.parentId ?? null };
}

function UnitDialog({
  unit,
  units,
  onClose,
}: {
  unit: Partial<Unit> & { revision?: string };
  units: Unit[];
  onClose(): void;
}) {
  const { t } = useTranslation("people");
  const form = useForm({
    initialValues: valuesOf(unit),
    validate: { name: isNotEmpty(t("required")) },
  });
  const create = useAction(CreateOrgUnit, { form });
  const update = useEdit(UpdateOrgUnit, {
    form,
    stored: unit,
    valuesOf,
    read: async ({ id }) => (await queryOnce(OrgUnits, {})).orgUnits.find((one) => one.id === id),
  });
  const inputOf = ({ name, parentId }: typeof form.values) => ({ name, parentId: parentId ?? "" });
  async function submit(typed: typeof form.values) {
    const { id } = unit;
    const saved = id ? update.run((values) => ({ id, input: inputOf(values) })) : create.run({ input: inputOf(typed) });
    if (await saved) onClose();
  }
  return (
    <FormDialog
      title={t(unit.id ? "units.edit" : "units.new")}
      onClose={onClose}
      onSubmit={form.onSubmit(submit)}
      pending={create.pending || update.pending}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <Select
        label={t("units.parent")}
        placeholder={t("units.top")}
        searchable
        clearable
        data={unitOptions(units, unit.id)}
        {...form.getInputProps("parentId")}
      />
    </FormDialog>
  );
}
