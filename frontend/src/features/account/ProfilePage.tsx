import { Button, Group, Stack, TextInput } from "@mantine/core";
import { hasLength, isNotEmpty, useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { kinds, PermissionsFragment } from "@/api/permissions";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import { minPassword, PasswordField } from "@/features/session/PasswordField";
import { formatList } from "@/lib/format";
import { Fact, Facts } from "@/ui/Facts";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { Sessions } from "./Sessions";

const Profile = graphql(
  `query Profile {
    viewer { id account { hasPassword groups { id name } orgUnit { id name } permissions { ...Permissions } } }
  }`,
  [PermissionsFragment],
);
const UpdateProfile = graphql(`mutation UpdateProfile($name: String!) { updateProfile(name: $name) { id } }`);
const ChangePassword = graphql(`
  mutation ChangePassword($currentPassword: String!, $newPassword: String!) {
    changePassword(currentPassword: $currentPassword, newPassword: $newPassword) { id }
  }
`);

export function ProfilePage() {
  const { t } = useTranslation("people");
  const { admin } = useViewer();
  const query = useQuery({ query: Profile });
  return (
    <Page title={t("profile.title")} width="narrow">
      <NameSection />
      <QueryState query={query}>
        {({ viewer }) => {
          const account = viewer?.account;
          if (!account) return null;
          return (
            <>
              {account.hasPassword && <PasswordSection />}
              <Section title={t("profile.access")} description={t(admin ? "adminHint" : "profile.accessHint")}>
                <Facts>
                  <Fact label={t("groups.title")}>{formatList(account.groups.map((g) => g.name)) || t("none")}</Fact>
                  <Fact label={t("unitLabel")}>{account.orgUnit?.name ?? t("none")}</Fact>
                  <Fact label={t("permission.scheduledTasks")}>{t(`level.${account.permissions.scheduledTasks}`)}</Fact>
                  {kinds.map((kind) => (
                    <Fact key={kind} label={t(`permission.${kind}`)}>
                      {t(`level.${account.permissions[kind]}`)}
                    </Fact>
                  ))}
                </Facts>
              </Section>
            </>
          );
        }}
      </QueryState>
      <Sessions />
    </Page>
  );
}

function NameSection() {
  const { t } = useTranslation("people");
  const { name, email } = useViewer();
  const form = useForm({ initialValues: { name }, validate: { name: isNotEmpty(t("required")) } });
  const save = useAction(UpdateProfile, { mayStopSchedules: true, form, success: t("saved") });
  return (
    <Section title={t("profile.details")}>
      <form noValidate onSubmit={form.onSubmit((values) => save.run(values))}>
        <Stack gap="sm" maw={380}>
          <TextInput label={t("name")} autoComplete="name" {...form.getInputProps("name")} />
          <TextInput label={t("email")} description={t("profile.emailHint")} value={email} readOnly variant="filled" />
          <Group>
            <Button type="submit" loading={save.pending}>
              {t("save")}
            </Button>
          </Group>
        </Stack>
      </form>
    </Section>
  );
}

function PasswordSection() {
  const { t } = useTranslation("people");
  const form = useForm({
    initialValues: { currentPassword: "", newPassword: "" },
    validate: {
      currentPassword: isNotEmpty(t("required")),
      newPassword: hasLength({ min: minPassword }, t("profile.tooShort", { min: minPassword })),
    },
  });
  const change = useAction(ChangePassword, { form, success: t("profile.passwordChanged") });

  async function submit(values: typeof form.values) {
    const changed = await change.run(values);
    if (changed) form.reset();
  }

  return (
    <Section title={t("profile.password")} description={t("profile.passwordHint")}>
      <form noValidate onSubmit={form.onSubmit(submit)}>
        <Stack gap="sm" maw={380}>
          <PasswordField
            label={t("profile.currentPassword")}
            autoComplete="current-password"
            {...form.getInputProps("currentPassword")}
          />
          <PasswordField label={t("profile.newPassword")} {...form.getInputProps("newPassword")} />
          <Group>
            <Button type="submit" variant="default" loading={change.pending}>
              {t("profile.changePassword")}
            </Button>
          </Group>
        </Stack>
      </form>
    </Section>
  );
}
