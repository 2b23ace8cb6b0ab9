import { Button, MultiSelect, NativeSelect, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPencil, IconTrash } from "@tabler/icons-react";
import i18next from "i18next";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { TagField } from "@/features/schedules/TagField";
import { languages } from "@/lib/i18n";
import { keysOf, oneOf } from "@/lib/search";
import { Choice } from "@/ui/Choice";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { looks } from "./AlertRow";

const Routes = graphql(
  `query AlertRoutes { alertRoutes { id revision name channelId kinds tag language } channels { id name } }`,
);
const Create = graphql(
  `mutation CreateAlertRoute($input: CreateAlertRouteInput!) { createAlertRoute(input: $input) { id } }`,
);
const Update = graphql(`
  mutation UpdateAlertRoute($id: ID!, $input: UpdateAlertRouteInput!) { updateAlertRoute(id: $id, input: $input) { id } }
`);
const Delete = graphql(`mutation DeleteAlertRoute($id: ID!) { deleteAlertRoute(id: $id) }`);

type Loaded = ResultOf<typeof Routes>;
type Route = Loaded["alertRoutes"][number];

export function AlertRoutes() {
  const { t } = useTranslation("inbox");
  const { admin } = useViewer();
  const query = useQuery({ query: Routes });
  const remove = useAction(Delete);
  const [editing, setEditing] = useState<{ route?: Route }>();

  async function askToDelete({ id, name }: Route) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("route.deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Section
      title={t("route.title")}
      description={t(admin ? "route.helpAdmin" : "route.help")}
      actions={
        <Button variant="default" size="xs" onClick={() => setEditing({})}>
          {t("route.new")}
        </Button>
      }
    >
      <QueryState query={query}>
        {({ alertRoutes, channels }) => (
          <>
            <DataTable
              plain
              label={t("route.title")}
              rows={alertRoutes}
              empty={
                <Text size="sm" c="dimmed">
                  {t("route.empty")}
                </Text>
              }
              columns={[
                {
                  header: t("name"),
                  cell: ({ name, kinds }) => (
                    <NameCell
                      name={name}
                      detail={kinds.map((kind) => t(`kindName.${kind}`)).join(", ") || t("route.allKinds")}
                    />
                  ),
                },
                {
                  header: t("field.channelId"),
                  cell: (route) => channels.find(({ id }) => id === route.channelId)?.name,
                },
                { header: t("tag"), visibleFrom: "sm", cell: (route) => route.tag || t("anyTag") },
              ]}
              actions={(route) => (
                <>
                  <IconButton
                    icon={IconPencil}
                    label={t("editNamed", { name: route.name })}
                    onClick={() => setEditing({ route })}
                  />
                  <IconButton
                    icon={IconTrash}
                    label={t("deleteNamed", { name: route.name })}
                    onClick={() => askToDelete(route)}
                  />
                </>
              )}
            />
            {editing && <RouteDialog route={editing.route} channels={channels} onClose={() => setEditing(undefined)} />}
          </>
        )}
      </QueryState>
    </Section>
  );
}

function valuesOf(route?: Route) {
  return {
    name: route?.name ?? "",
    channelId: route?.channelId ?? "",
    kinds: route?.kinds ?? [],
    tag: route?.tag ?? "",
    language: route?.language ?? oneOf(i18next.language.toUpperCase(), ["EN", "DE", "KO"]) ?? "EN",
  };
}

function RouteDialog({ route, channels, onClose }: { route?: Route; channels: Loaded["channels"]; onClose(): void }) {
  const { t } = useTranslation("inbox");
  const form = useForm({
    initialValues: valuesOf(route),
    validate: { channelId: (id) => !id && t("required") },
  });
  const create = useAction(Create, { form });
  const update = useEdit(Update, {
    form,
    stored: route,
    valuesOf,
    read: async ({ id }) => (await queryOnce(Routes, {})).alertRoutes.find((one) => one.id === id),
  });
  const submit = form.onSubmit(async (input) => {
    const saved = route ? update.run((values) => ({ id: route.id, input: values })) : create.run({ input });
    if (await saved) onClose();
  });
  return (
    <FormDialog
      title={route ? t("editNamed", { name: route.name }) : t("route.new")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <Choice label={t("field.channelId")} options={channels} {...form.getInputProps("channelId")} />
      <MultiSelect
        label={t("route.kinds")}
        placeholder={form.values.kinds.length > 0 ? undefined : t("route.allKinds")}
        data={keysOf(looks).map((value) => ({ value, label: t(`kindName.${value}`) }))}
        {...form.getInputProps("kinds")}
      />
      <TagField {...form.getInputProps("tag")} />
      <NativeSelect
        label={t("field.language")}
        data={Object.entries(languages).map(([code, label]) => ({ value: code.toUpperCase(), label }))}
        {...form.getInputProps("language")}
      />
    </FormDialog>
  );
}
