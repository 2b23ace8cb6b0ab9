import { Button, Group } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type Schema } from "@/api/graphql";
import { PermissionsFragment, permissionsInput } from "@/api/permissions";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { Fact, Facts } from "@/ui/Facts";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { PermissionFields } from "./PermissionFields";

const Defaults = graphql(`query DefaultPermissions { defaultPermissions { ...Permissions } }`, [PermissionsFragment]);
const SetDefaults = graphql(`
  mutation SetDefaultPermissions($input: PermissionsInput!) { setDefaultPermissions(input: $input) { schedules } }
`);

export function PermissionsPage() {
  const { t } = useTranslation("people");
  const query = useQuery({ query: Defaults });
  return (
    <Page title={t("defaults.title")} description={t("defaults.hint")} width="narrow">
      <QueryState query={query}>{(data) => <DefaultsForm stored={data.defaultPermissions} />}</QueryState>
      <Section title={t("defaults.meaning")}>
        <Facts>
          {(["NONE", "READ", "WRITE"] as const).map((level) => (
            <Fact key={level} label={t(`level.${level}`)}>
              {t(`defaults.${level}`)}
            </Fact>
          ))}
          <Fact label={t("permission.scheduledTasks")}>{t("defaults.scheduledTasks")}</Fact>
        </Facts>
      </Section>
    </Page>
  );
}

function DefaultsForm({ stored }: { stored: Schema<"PermissionsInput"> }) {
  const { t } = useTranslation("people");
  const form = useForm({ initialValues: permissionsInput(stored) });
  const save = useEdit(SetDefaults, {
    form,
    stored,
    valuesOf: permissionsInput,
    read: async () => (await queryOnce(Defaults, {})).defaultPermissions,
    success: t("saved"),
  });
  return (
    <Section title={t("defaults.section")}>
      <PermissionFields value={form.values} onChange={form.setValues} />
      <Group>
        <Button loading={save.pending} onClick={() => save.run((input) => ({ input }))}>
          {t("save")}
        </Button>
      </Group>
    </Section>
  );
}
