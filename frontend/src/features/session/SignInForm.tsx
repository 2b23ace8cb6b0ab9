import { Button, Divider, Stack, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { refresh } from "@/api/client";
import { RefusalAlert } from "./AuthLayout";
import { useAuthForm } from "./auth";
import { PasswordField } from "./PasswordField";

interface SignInFormProps {
  email?: string;
  /** The provider's name, when there is one. */
  singleSignOn?: string;
  /** Opens the provider in another tab, so that this page keeps what was typed. */
  keepPage?: boolean;
}

export function SignInForm({ email = "", singleSignOn, keepPage }: SignInFormProps) {
  const { t } = useTranslation("session");
  const form = useForm({
    initialValues: { email, password: "" },
    validate: { email: isNotEmpty(t("required")), password: isNotEmpty(t("required")) },
  });
  const { send, pending, refusal } = useAuthForm("sign-in", form);
  const next = new URLSearchParams({ next: location.pathname + location.search + location.hash });

  async function submit(values: typeof form.values) {
    const signedIn = await send(values);
    if (signedIn) refresh();
  }

  return (
    <form noValidate onSubmit={form.onSubmit(submit)}>
      <Stack gap="sm">
        <RefusalAlert refusal={refusal} />
        <TextInput
          label={t("email")}
          type="email"
          autoComplete="username"
          autoFocus={!email}
          {...form.getInputProps("email")}
        />
        <PasswordField
          label={t("password")}
          autoComplete="current-password"
          data-autofocus
          {...form.getInputProps("password")}
        />
        <Button type="submit" loading={pending} mt="xs">
          {t("signIn")}
        </Button>
        {singleSignOn && (
          <>
            <Divider label={t("or")} />
            <Button
              component="a"
              variant="default"
              href={`/auth/oidc/start?${next}`}
              target={keepPage ? "_blank" : undefined}
            >
              {t("continueWith", { name: singleSignOn })}
            </Button>
          </>
        )}
      </Stack>
    </form>
  );
}
