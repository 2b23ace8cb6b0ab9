import { PasswordInput, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { KindFieldsProps } from "../values";

export function PagerDutyFields({ form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const field = (name: string) => form.getInputProps(`config.pagerDuty.${name}`);
  return (
    <>
      <PasswordInput
        label={t("routingKey")}
        autoComplete="new-password"
        placeholder={stored ? t("kept") : undefined}
        required={!stored}
        {...field("routingKey")}
      />
      <TextInput label={t("apiUrl")} placeholder="https://events.pagerduty.com" {...field("apiUrl")} />
    </>
  );
}
