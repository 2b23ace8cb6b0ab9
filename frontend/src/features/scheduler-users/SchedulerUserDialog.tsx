import { Checkbox, Divider, Group, MultiSelect, SegmentedControl, Select, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { distinctOptions, optionsOf } from "@/lib/options";
import { FormDialog } from "@/ui/FormDialog";
import { Identities, type SchedulerUser } from "./queries";

const Choices = graphql(`
  query SchedulerUserChoices {
    groups { id name }
    runAsUsers { id name canEdit }
    pools { id name canEdit }
    scripts { id name canEdit }
    flows { id name }
  }
`);
const Create = graphql(`
  mutation CreateSchedulerUser($input: CreateSchedulerUserInput!) { createSchedulerUser(input: $input) { id } }
`);
const Update = graphql(`
  mutation UpdateSchedulerUser($id: ID!, $input: UpdateSchedulerUserInput!) {
    updateSchedulerUser(id: $id, input: $input) { id }
  }
`);

const editable = <Thing extends { canEdit: boolean }>(things: Thing[] = []) => things.filter((thing) => thing.canEdit);

function valuesOf(user?: SchedulerUser) {
  return {
    name: user?.name ?? "",
    description: user?.description ?? "",
    roleId: user?.role?.id ?? "",
    runAsUserIds: user?.runAsUsers.map(({ id }) => id) ?? [],
    pools: user?.pools.map(({ poolId, role }) => ({ poolId, role })) ?? [],
    teamIds: user?.teamIds ?? [],
    processIds: user?.processIds ?? [],
    global: user?.global ?? false,
  };
}

export function SchedulerUserDialog({ user, onClose }: { user?: SchedulerUser; onClose(): void }) {
  const { t } = useTranslation("schedulerUsers");
  const { admin } = useViewer();
  const [{ data }] = useQuery({ query: Choices });
  const form = useForm({
    initialValues: valuesOf(user),
    validate: { roleId: (id) => !id && t("required") },
  });
  const create = useAction(Create, { mayStopSchedules: true, form });
  const update = useEdit(Update, {
    form,
    stored: user,
    valuesOf,
    read: async ({ id }) => (await queryOnce(Identities, {})).schedulerUsers.find((one) => one.id === id),
  });

  const groups = optionsOf(data?.groups ?? []);
  const pools = distinctOptions(
    user?.pools.map(({ poolId, name }) => ({ id: poolId, name })) ?? [],
    editable(data?.pools),
  );
  const chosen = form.values.pools;
  const choosePools = (ids: string[]) =>
    form.setFieldValue(
      "pools",
      ids.map((poolId) => chosen.find((pool) => pool.poolId === poolId) ?? { poolId, role: "CONSUMER" as const }),
    );

  const submit = form.onSubmit(async (input) => {
    const saved = user ? update.run((values) => ({ id: user.id, input: values })) : create.run({ input });
    if (await saved) onClose();
  });

  return (
    <FormDialog
      size="lg"
      title={user?.name ?? t("new")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <TextInput label={t("description")} {...form.getInputProps("description")} />
      <Select
        label={t("role")}
        description={t("roleHint")}
        nothingFoundMessage={t("noGroups")}
        searchable
        allowDeselect={false}
        data={groups}
        {...form.getInputProps("roleId")}
      />
      <MultiSelect
        label={t("runAs.title")}
        nothingFoundMessage={t("noRunAsUsers")}
        searchable
        data={distinctOptions(user?.runAsUsers ?? [], editable(data?.runAsUsers))}
        {...form.getInputProps("runAsUserIds")}
      />
      <MultiSelect
        label={t("pools")}
        nothingFoundMessage={t("noPools")}
        searchable
        data={pools}
        value={chosen.map(({ poolId }) => poolId)}
        onChange={choosePools}
        error={form.errors.pools}
      />
      {chosen.map(({ poolId }, i) => {
        const name = pools.find(({ value }) => value === poolId)?.label;
        return (
          <Group key={poolId} justify="space-between" gap="xs">
            <Text size="sm">{name}</Text>
            <SegmentedControl
              size="xs"
              aria-label={name}
              data={(["CONSUMER", "OWNER"] as const).map((role) => ({ value: role, label: t(`poolRole.${role}`) }))}
              {...form.getInputProps(`pools.${i}.role`)}
            />
          </Group>
        );
      })}
      <Divider mt="xs" />
      <div>
        <Text size="sm" fw={600}>
          {t("defaultFor")}
        </Text>
        <Text size="xs" c="dimmed">
          {t("defaultHint")}
        </Text>
      </div>
      <MultiSelect label={t("teams")} searchable disabled={!admin} data={groups} {...form.getInputProps("teamIds")} />
      <MultiSelect
        label={t("processes")}
        searchable
        data={optionsOf([...editable(data?.scripts), ...(data?.flows ?? [])])}
        {...form.getInputProps("processIds")}
      />
      <Checkbox label={t("global")} disabled={!admin} {...form.getInputProps("global", { type: "checkbox" })} />
    </FormDialog>
  );
}
