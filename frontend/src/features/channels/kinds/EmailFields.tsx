import { NativeSelect, PasswordInput, Select, SimpleGrid, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { NumberField } from "@/ui/NumberField";
import type { KindFieldsProps } from "../values";

const ways = ["password", "application", "person"] as const;

export function EmailFields({ form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const field = (name: string) => form.getInputProps(`config.email.${name}`);
  const secret = (name: string, label: string, kept?: boolean) => (
    <PasswordInput
      label={label}
      autoComplete="new-password"
      placeholder={kept ? t("kept") : undefined}
      {...field(name)}
    />
  );
  const { signIn } = form.values;
  return (
    <>
      <TextInput label={t("email.host")} placeholder="smtp.example.com" required {...field("host")} />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <NumberField label={t("email.port")} whole required {...field("port")} />
        <Select
          label={t("email.security")}
          allowDeselect={false}
          data={["STARTTLS", "TLS", { value: "NONE", label: t("none") }]}
          {...field("security")}
        />
        <TextInput label={t("email.username")} autoComplete="off" {...field("username")} />
        <NativeSelect
          label={t("email.signIn")}
          data={ways.map((value) => ({ value, label: t(`email.by.${value}`) }))}
          {...form.getInputProps("signIn")}
        />
      </SimpleGrid>
      {signIn === "password" ? (
        secret("password", t("email.password"), stored?.hasSecret && !stored.oauth)
      ) : (
        <>
          <TextInput
            label={t("email.tokenUrl")}
            description={
              signIn === "person"
                ? "https://oauth2.googleapis.com/token"
                : "https://login.microsoftonline.com/TENANT/oauth2/v2.0/token"
            }
            required
            {...field("oauth.tokenUrl")}
          />
          <TextInput label={t("email.clientId")} required autoComplete="off" {...field("oauth.clientId")} />
          {secret("oauth.clientSecret", t("email.clientSecret"), Boolean(stored?.oauth))}
          {signIn === "person" && secret("oauth.refreshToken", t("email.refreshToken"), stored?.oauth?.hasRefreshToken)}
          <TextInput
            label={t("email.scope")}
            description={signIn === "application" && "https://outlook.office365.com/.default"}
            {...field("oauth.scope")}
          />
        </>
      )}
      <TextInput label={t("email.from")} placeholder="Belfry <belfry@example.com>" required {...field("from")} />
    </>
  );
}
