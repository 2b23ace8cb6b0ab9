import { Checkbox, MultiSelect, NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { distinctOptions } from "@/lib/options";
import { FormDialog } from "@/ui/FormDialog";
import { Identities, type RunAsUser } from "./queries";

const Devices = graphql(`query CredentialDevices { devices { id name canEdit } }`);
const Create = graphql(
  `mutation CreateRunAsUser($input: CreateRunAsUserInput!) { createRunAsUser(input: $input) { id } }`,
);
const Update = graphql(`
  mutation UpdateRunAsUser($id: ID!, $input: UpdateRunAsUserInput!) { updateRunAsUser(id: $id, input: $input) { id } }
`);

function valuesOf(user?: RunAsUser) {
  return {
    name: user?.name ?? "",
    licensed: user?.licensed ?? true,
    defaultDeviceId: user?.defaultDeviceId ?? "",
    credentials: user?.credentials.map(({ deviceId, account }) => ({ deviceId, account })) ?? [],
  };
}

export function RunAsUserDialog({ user, onClose }: { user?: RunAsUser; onClose(): void }) {
  const { t } = useTranslation("schedulerUsers");
  const [{ data }] = useQuery({ query: Devices });
  const form = useForm({
    initialValues: valuesOf(user),
  });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: user,
    valuesOf,
    read: async ({ id }) => (await queryOnce(Identities, {})).runAsUsers.find((one) => one.id === id),
  });

  const { credentials, defaultDeviceId } = form.values;
  const chosen = credentials.map(({ deviceId }) => deviceId);
  const devices = distinctOptions(
    user?.credentials.map(({ deviceId, deviceName }) => ({ id: deviceId, name: deviceName })) ?? [],
    data?.devices.filter(({ canEdit }) => canEdit) ?? [],
  );

  function chooseDevices(ids: string[]) {
    // An account usually has one name on every machine.
    const account = credentials.at(-1)?.account ?? "";
    form.setValues({
      credentials: ids.map((deviceId) => credentials.find((c) => c.deviceId === deviceId) ?? { deviceId, account }),
      defaultDeviceId: ids.includes(defaultDeviceId) ? defaultDeviceId : "",
    });
  }

  const submit = form.onSubmit(async (input) => {
    const saved = user ? update.run((values) => ({ id: user.id, input: values })) : create.run({ input });
    if (await saved) onClose();
  });

  return (
    <FormDialog
      size="lg"
      title={user?.name ?? t("runAs.new")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <Checkbox
        label={t("runAs.license")}
        description={t("runAs.licenseHint")}
        {...form.getInputProps("licensed", { type: "checkbox" })}
      />
      <MultiSelect
        label={t("runAs.devices")}
        description={t("runAs.devicesHint")}
        nothingFoundMessage={t("runAs.noDevices")}
        searchable
        data={devices}
        value={chosen}
        onChange={chooseDevices}
      />
      {chosen.length > 0 && (
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
          {chosen.map((id, i) => (
            <TextInput
              key={id}
              label={t("runAs.accountOn", { name: devices.find(({ value }) => value === id)?.label })}
              spellCheck={false}
              {...form.getInputProps(`credentials.${i}.account`)}
            />
          ))}
        </SimpleGrid>
      )}
      <NativeSelect
        label={t("runAs.defaultDevice")}
        description={t("runAs.defaultDeviceHint")}
        data={[{ value: "", label: t("none") }, ...devices.filter(({ value }) => chosen.includes(value))]}
        {...form.getInputProps("defaultDeviceId")}
      />
    </FormDialog>
  );
}
