import { PasswordInput, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { KindFieldsProps } from "../values";

export function TelegramFields({ form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const field = (name: string) => form.getInputProps(`config.telegram.${name}`);
  return (
    <>
      <PasswordInput
        label={t("telegram.token")}
        autoComplete="new-password"
        placeholder={stored ? t("kept") : "123456:ABC-def"}
        required={!stored}
        {...field("botToken")}
      />
      <TextInput label={t("telegram.chat")} description={t("telegram.chatHint")} required {...field("chatId")} />
      <TextInput
        label={t("telegram.api")}
        description={t("telegram.apiHint")}
        placeholder={stored ? t("keptAt", { host: stored.host }) : "https://api.telegram.org"}
        {...field("apiUrl")}
      />
    </>
  );
}
