import { PasswordInput, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { KindFieldsProps } from "../values";

export function SlackBotFields({ form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const field = (name: string) => form.getInputProps(`config.slackBot.${name}`);
  return (
    <>
      <PasswordInput
        label={t("telegram.token")}
        autoComplete="new-password"
        placeholder={stored ? t("kept") : "xoxb-…"}
        required={!stored}
        {...field("botToken")}
      />
      <TextInput
        label={t("slackBot.channel")}
        description={t("slackBot.channelHint")}
        placeholder="#sales"
        required
        {...field("channel")}
      />
      <TextInput label={t("apiUrl")} placeholder="https://slack.com/api" {...field("apiUrl")} />
    </>
  );
}
