import { Alert, Anchor, Button, Stack, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { AuthLayout, RefusalAlert } from "./AuthLayout";
import { useAuthForm, useSignInOptions } from "./auth";
import { SignInForm } from "./SignInForm";

export default function SignInPage() {
  const { t } = useTranslation("session");
  const options = useSignInOptions();
  const [forgot, setForgot] = useState(false);
  const failure = new URLSearchParams(location.search).get("signInError");

  if (options?.needsSetup) return <AuthLayout title={t("welcome")} description={t("needsSetup")} />;
  if (forgot) {
    return (
      <AuthLayout title={t("forgotTitle")} description={t(options?.resetByMail ? "forgotByMail" : "forgotAskAdmin")}>
        {options?.resetByMail && <ForgotForm />}
        <Anchor component="button" size="sm" onClick={() => setForgot(false)}>
          {t("back")}
        </Anchor>
      </AuthLayout>
    );
  }
  return (
    <AuthLayout title={t("welcome")}>
      {failure && <RefusalAlert refusal={{ code: failure }} />}
      <SignInForm singleSignOn={options?.singleSignOn} />
      <Anchor component="button" size="sm" onClick={() => setForgot(true)}>
        {t("forgot")}
      </Anchor>
    </AuthLayout>
  );
}

function ForgotForm() {
  const { t } = useTranslation("session");
  const form = useForm({ initialValues: { email: "" }, validate: { email: isNotEmpty(t("required")) } });
  const { send, pending, refusal } = useAuthForm("forgot", form);
  const [sent, setSent] = useState(false);
  if (sent) return <Alert color="green">{t("forgotSent")}</Alert>;
  return (
    <form noValidate onSubmit={form.onSubmit(async (values) => setSent(await send(values)))}>
      <Stack gap="sm">
        <RefusalAlert refusal={refusal} />
        <TextInput label={t("email")} type="email" autoComplete="username" autoFocus {...form.getInputProps("email")} />
        <Button type="submit" loading={pending}>
          {t("sendLink")}
        </Button>
      </Stack>
    </form>
  );
}
