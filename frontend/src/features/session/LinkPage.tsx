import { Button, Stack, TextInput } from "@mantine/core";
import { hasLength, isNotEmpty, useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { ButtonLink } from "@/ui/links";
import { AuthLayout, RefusalAlert } from "./AuthLayout";
import { useAuthForm, useLink } from "./auth";
import { minPassword, PasswordField } from "./PasswordField";

/** Where a one-time link leads: the first admin's set-up, an invitation or a password reset. */
export function LinkPage() {
  const { t } = useTranslation("session");
  const { token, link, refusal } = useLink();
  if (refusal) {
    const gone = refusal.code === "NOT_FOUND";
    return (
      <AuthLayout title={t(gone ? "linkGoneTitle" : "welcome")} description={gone ? t("linkGone") : undefined}>
        {!gone && <RefusalAlert refusal={refusal} />}
        <ButtonLink to="/scheduler" variant="default">
          {t("back")}
        </ButtonLink>
      </AuthLayout>
    );
  }
  if (!link) return null;
  return (
    <AuthLayout title={t(`${link.kind}.title`)} description={t(`${link.kind}.description`)}>
      <LinkForm token={token} kind={link.kind} email={link.email} />
    </AuthLayout>
  );
}

function LinkForm({ token, kind, email }: { token: string; kind: "setup" | "invitation" | "reset"; email: string }) {
  const { t } = useTranslation("session");
  const setup = kind === "setup";
  const rule = t("passwordRule", { min: minPassword });
  const form = useForm({
    initialValues: { name: "", email, password: "" },
    validate: {
      name: setup ? isNotEmpty(t("required")) : undefined,
      email: isNotEmpty(t("required")),
      password: hasLength({ min: minPassword }, rule),
    },
  });
  const { send, pending, refusal } = useAuthForm(setup ? "setup" : "password", form);
  async function submit(values: typeof form.values) {
    if (await send({ token, ...values })) location.replace("/scheduler");
  }
  return (
    <form noValidate onSubmit={form.onSubmit(submit)}>
      <Stack gap="sm">
        <RefusalAlert refusal={refusal} />
        {setup && <TextInput label={t("name")} autoComplete="name" autoFocus {...form.getInputProps("name")} />}
        <TextInput
          label={t("email")}
          type="email"
          autoComplete="username"
          readOnly={!setup}
          variant={setup ? "default" : "filled"}
          {...form.getInputProps("email")}
        />
        <PasswordField
          label={t("password")}
          description={form.errors.password ? undefined : rule}
          autoFocus={!setup}
          {...form.getInputProps("password")}
        />
        <Button type="submit" loading={pending} mt="xs">
          {t(`${kind}.submit`)}
        </Button>
      </Stack>
    </form>
  );
}
