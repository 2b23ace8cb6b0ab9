import { Fieldset, MultiSelect, Select, SimpleGrid, Switch, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { OverridesFragment, permissionsInput } from "@/api/permissions";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { optionsOf } from "@/lib/options";
import { FormDialog } from "@/ui/FormDialog";
import { PermissionFields } from "./PermissionFields";
import { unitOptions } from "./units";

export const UserFragment = graphql(
  `fragment UserRow on User {
    id revision name email admin disabled
    account {
      lastSignInAt hasPassword singleSignOn scheduleCount
      groups { id name }
      orgUnit { id name }
      overrides { ...Overrides }
    }
  }`,
  [OverridesFragment],
);
export type UserRow = FragmentOf<typeof UserFragment>;

export const Places = graphql(`query Places { groups { id name } orgUnits { id name parentId } }`);
const StoredUser = graphql(`query StoredUser($id: ID!) { user(id: $id) { ...UserRow } }`, [UserFragment]);
const CreateUser = graphql(
  `mutation CreateUser($input: CreateUserInput!) { createUser(input: $input) { ...UserRow } }`,
  [UserFragment],
);
export const UpdateUser = graphql(`
  mutation UpdateUser($id: ID!, $input: UpdateUserInput!) { updateUser(id: $id, input: $input) { id } }
`);

interface UserDialogProps {
  /** Absent for a new user. */
  user?: UserRow;
  onClose(): void;
  onCreated(user: UserRow): void;
}

function valuesOf(user?: UserRow) {
  return {
    name: user?.name ?? "",
    email: user?.email ?? "",
    admin: user?.admin ?? false,
    groupIds: user?.account?.groups.map(({ id }) => id) ?? [],
    orgUnitId: user?.account?.orgUnit?.id ?? null,
    permissions: permissionsInput(user?.account?.overrides),
  };
}

const inputOf = (values: ReturnType<typeof valuesOf>) => ({ ...values, orgUnitId: values.orgUnitId ?? "" });

export function UserDialog({ user, onClose, onCreated }: UserDialogProps) {
  const { t } = useTranslation("people");
  const [{ data: places }] = useQuery({ query: Places });
  const form = useForm({
    initialValues: valuesOf(user),
    validate: { name: isNotEmpty(t("required")), email: isNotEmpty(t("required")) },
  });
  const create = useAction(CreateUser, { form });
  const update = useEdit(UpdateUser, {
    form,
    stored: user,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredUser, { id })).user,
  });

  async function submit(typed: typeof form.values) {
    if (user) {
      if (await update.run((values) => ({ id: user.id, input: inputOf(values) }))) onClose();
      return;
    }
    const data = await create.run({ input: inputOf(typed) });
    if (!data) return;
    onClose();
    onCreated(data.createUser);
  }

  return (
    <FormDialog
      title={t(user ? "users.edit" : "users.invite")}
      onClose={onClose}
      onSubmit={form.onSubmit(submit)}
      submitLabel={user ? undefined : t("users.inviteSubmit")}
      pending={create.pending || update.pending}
      size="lg"
    >
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm" verticalSpacing="xs">
        <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
        <TextInput label={t("email")} type="email" autoComplete="off" {...form.getInputProps("email")} />
        <MultiSelect
          label={t("groups.title")}
          searchable
          nothingFoundMessage={t("groups.empty")}
          data={optionsOf(places?.groups)}
          {...form.getInputProps("groupIds")}
        />
        <Select
          label={t("unitLabel")}
          searchable
          clearable
          nothingFoundMessage={t("units.empty")}
          data={unitOptions(places?.orgUnits ?? [])}
          {...form.getInputProps("orgUnitId")}
        />
      </SimpleGrid>
      <Switch
        my={4}
        label={t("admin")}
        description={t("adminHint")}
        {...form.getInputProps("admin", { type: "checkbox" })}
      />
      {!form.values.admin && (
        <Fieldset legend={t("permissions")}>
          <PermissionFields
            inheritable
            value={form.values.permissions}
            onChange={(permissions) => form.setFieldValue("permissions", permissions)}
          />
        </Fieldset>
      )}
    </FormDialog>
  );
}
