import { NumberInput, PasswordInput, Select, SimpleGrid, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { KindFieldsProps } from "../values";

export function EmailFields({ form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const field = (name: string) => form.getInputProps(`config.email.${name}`);
  return (
    <>
      <TextInput label={t("email.host")} placeholder="smtp.example.com" required {...field("host")} />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <NumberInput label={t("email.port")} allowDecimal={false} hideControls required {...field("port")} />
        <Select
          label={t("email.security")}
          allowDeselect={false}
          data={["STARTTLS", "TLS", { value: "NONE", label: t("none") }]}
          {...field("security")}
        />
        <TextInput label={t("email.username")} autoComplete="off" {...field("username")} />
        <PasswordInput
          label={t("email.password")}
          autoComplete="new-password"
          placeholder={stored?.hasSecret ? t("kept") : undefined}
          {...field("password")}
        />
      </SimpleGrid>
      <TextInput label={t("email.from")} placeholder="Belfry <belfry@example.com>" required {...field("from")} />
    </>
  );
}
