import { Fieldset, Pill, SimpleGrid, Text, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { OverridesFragment, permissionsInput } from "@/api/permissions";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { PrincipalPicker } from "@/features/sharing/PrincipalPicker";
import { FormDialog } from "@/ui/FormDialog";
import { PermissionFields } from "./PermissionFields";

export const GroupFragment = graphql(
  `fragment GroupRow on Group { id revision name description oidcName memberCount permissions { ...Overrides } }`,
  [OverridesFragment],
);
export type GroupRow = FragmentOf<typeof GroupFragment>;

const StoredGroup = graphql(`query StoredGroup($id: ID!) { group(id: $id) { ...GroupRow } }`, [GroupFragment]);
const Members = graphql(`
  query GroupMembers($id: ID!) { users(first: 100, filter: { groupId: $id }) { nodes { id name } totalCount } }
`);
const CreateGroup = graphql(`mutation CreateGroup($input: CreateGroupInput!) { createGroup(input: $input) { id } }`);
const UpdateGroup = graphql(`
  mutation UpdateGroup($id: ID!, $input: UpdateGroupInput!) { updateGroup(id: $id, input: $input) { id } }
`);

function valuesOf(group?: GroupRow) {
  return {
    name: group?.name ?? "",
    description: group?.description ?? "",
    oidcName: group?.oidcName ?? "",
    permissions: permissionsInput(group?.permissions),
  };
}

export function GroupDialog({ group, onClose }: { group?: GroupRow; onClose(): void }) {
  const { t } = useTranslation("people");
  const form = useForm({
    initialValues: valuesOf(group),
    validate: { name: isNotEmpty(t("required")) },
  });
  const [{ data }] = useQuery({ query: Members, variables: { id: group?.id ?? "" }, pause: !group });
  const [added, setAdded] = useState<{ id: string; name: string }[]>([]);
  const [removeUserIds, setRemoved] = useState<string[]>([]);
  const stored = data?.users.nodes ?? [];
  const addUserIds = added.map(({ id }) => id);
  const members = [...stored.filter(({ id }) => !removeUserIds.includes(id) && !addUserIds.includes(id)), ...added];
  const unlisted = (data?.users.totalCount ?? 0) - stored.length;
  const create = useAction(CreateGroup, { form });
  const update = useEdit(UpdateGroup, {
    form,
    stored: group,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredGroup, { id })).group,
  });

  async function submit(typed: typeof form.values) {
    const saved = group
      ? update.run((values) => ({ id: group.id, input: { ...values, addUserIds, removeUserIds } }))
      : create.run({ input: { ...typed, userIds: addUserIds } });
    if (await saved) onClose();
  }

  return (
    <FormDialog
      title={t(group ? "groups.edit" : "groups.new")}
      onClose={onClose}
      onSubmit={form.onSubmit(submit)}
      pending={create.pending || update.pending}
      size="lg"
    >
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
        <TextInput label={t("description")} {...form.getInputProps("description")} />
      </SimpleGrid>
      <PrincipalPicker
        label={t("members")}
        kinds={["USER"]}
        exclude={members.map(({ id }) => id)}
        onPick={(user) => {
          setAdded([...added, user]);
          setRemoved(removeUserIds.filter((id) => id !== user.id));
        }}
      />
      {members.length > 0 && (
        <Pill.Group>
          {members.map(({ id, name }) => (
            <Pill
              key={id}
              withRemoveButton
              removeButtonProps={{
                "aria-label": t("groups.removeMember", { name }),
                "aria-hidden": false,
                tabIndex: 0,
              }}
              onRemove={() => {
                setAdded(added.filter((user) => user.id !== id));
                setRemoved([...removeUserIds, id]);
              }}
            >
              {name}
            </Pill>
          ))}
          {unlisted > 0 && (
            <Text size="xs" c="dimmed">
              {t("groups.more", { number: unlisted })}
            </Text>
          )}
        </Pill.Group>
      )}
      <TextInput label={t("groups.oidcName")} description={t("groups.oidcHint")} {...form.getInputProps("oidcName")} />
      <Fieldset legend={t("permissions")}>
        <PermissionFields
          inheritable
          value={form.values.permissions}
          onChange={(permissions) => form.setFieldValue("permissions", permissions)}
        />
      </Fieldset>
    </FormDialog>
  );
}
