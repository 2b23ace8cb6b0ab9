import { Button, Group, Stack } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";

const Settings = graphql(`query DeviceSettings { deviceSettings { licenses licensesUsed queueTimeout lostAfter } }`);
const Update = graphql(`
  mutation UpdateDeviceSettings($input: DeviceSettingsInput!) { updateDeviceSettings(input: $input) { licenses } }
`);

export function DeviceSettingsPage() {
  const { t } = useTranslation("devices");
  const query = useQuery({ query: Settings });
  return (
    <Page title={t("settings.title")} width="narrow">
      <QueryState query={query}>{({ deviceSettings }) => <SettingsForm settings={deviceSettings} />}</QueryState>
    </Page>
  );
}

function valuesOf({ licenses, queueTimeout, lostAfter }: ResultOf<typeof Settings>["deviceSettings"]) {
  return { licenses: licenses ?? "", queueTimeout, lostAfter };
}

function SettingsForm({ settings }: { settings: ResultOf<typeof Settings>["deviceSettings"] }) {
  const { t } = useTranslation("devices");
  const { licensesUsed } = settings;
  const form = useForm({ initialValues: valuesOf(settings) });
  const update = useEdit(Update, {
    form,
    stored: settings,
    valuesOf,
    read: async () => (await queryOnce(Settings, {})).deviceSettings,
    success: t("saved"),
  });
  const submit = form.onSubmit(() =>
    update.run((values) => ({
      input: { ...values, licenses: values.licenses === "" ? null : Number(values.licenses) },
    })),
  );
  return (
    <form noValidate onSubmit={submit}>
      <Stack>
        <Section title={t("settings.licenses")} description={t("settings.licensesIntro")}>
          <NumberField
            label={t("settings.seats")}
            description={t("settings.inUse", { used: licensesUsed })}
            placeholder={t("settings.noLimit")}
            min={0}
            whole
            {...form.getInputProps("licenses")}
          />
        </Section>
        <Section title={t("settings.waits")}>
          <DurationInput
            label={t("settings.queueTimeout")}
            description={t("settings.queueTimeoutHint")}
            {...form.getInputProps("queueTimeout")}
          />
          <DurationInput
            label={t("settings.lostAfter")}
            description={t("settings.lostAfterHint")}
            {...form.getInputProps("lostAfter")}
          />
        </Section>
        <Group justify="flex-end">
          <Button type="submit" loading={update.pending}>
            {t("save")}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
