import { Button, Group, Select, SimpleGrid, Stack, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { browserTimeZone } from "@/lib/format";
import { zoneOptions } from "@/lib/wallTime";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { AlertRoutes } from "./AlertRoutes";

const AlertSettings = graphql(`
  query AlertSettings {
    alertSettings { mail quietHours { start end timeZone } }
    deliverySetup { mail }
  }
`);
const UpdateAlertSettings = graphql(`
  mutation UpdateAlertSettings($input: AlertSettingsInput!) { updateAlertSettings(input: $input) { mail } }
`);

export function AlertSettingsPage() {
  const { t } = useTranslation("inbox");
  const query = useQuery({ query: AlertSettings });
  return (
    <Page title={t("alerts")} description={t("emptyHint")} width="narrow">
      <QueryState query={query}>{(data) => <Form {...data} />}</QueryState>
      <AlertRoutes />
    </Page>
  );
}

function valuesOf(stored: ResultOf<typeof AlertSettings>["alertSettings"]) {
  return {
    mail: stored.mail,
    quiet: stored.quietHours !== null,
    quietHours: stored.quietHours ?? { start: "22:00", end: "07:00", timeZone: browserTimeZone() },
  };
}

function Form({ alertSettings: stored, deliverySetup }: ResultOf<typeof AlertSettings>) {
  const { t } = useTranslation("inbox");
  const { email } = useViewer();
  const form = useForm({
    initialValues: valuesOf(stored),
  });
  const save = useEdit(UpdateAlertSettings, {
    form,
    stored,
    valuesOf,
    read: async () => (await queryOnce(AlertSettings, {})).alertSettings,
    replaces: true,
    success: t("saved"),
  });
  const submit = form.onSubmit(() =>
    save.run(({ mail, quiet, quietHours }) => ({ input: { mail, quietHours: quiet ? quietHours : null } })),
  );
  return (
    <form noValidate onSubmit={submit}>
      <Stack>
        <Section title={t("mail")}>
          <Switch
            label={t("mailMe", { email })}
            description={deliverySetup.mail ? undefined : t("noMailChannel")}
            {...form.getInputProps("mail", { type: "checkbox" })}
          />
        </Section>
        <Section title={t("quietHours")} description={t("quietHint")}>
          <Switch label={t("useQuietHours")} {...form.getInputProps("quiet", { type: "checkbox" })} />
          {form.values.quiet && (
            <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
              <TextInput type="time" label={t("from")} {...form.getInputProps("quietHours.start")} />
              <TextInput type="time" label={t("until")} {...form.getInputProps("quietHours.end")} />
              <Select
                label={t("timeZone")}
                searchable
                allowDeselect={false}
                data={zoneOptions(form.values.quietHours.timeZone)}
                {...form.getInputProps("quietHours.timeZone")}
              />
            </SimpleGrid>
          )}
        </Section>
        <Group justify="flex-end">
          <Button type="submit" loading={save.pending}>
            {t("save")}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
