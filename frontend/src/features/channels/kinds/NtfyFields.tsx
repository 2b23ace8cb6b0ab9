import { PasswordInput, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { KindFieldsProps } from "../values";

export function NtfyFields({ form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const field = (name: string) => form.getInputProps(`config.ntfy.${name}`);
  return (
    <>
      <TextInput
        label={t("ntfy.url")}
        autoComplete="off"
        placeholder={stored ? t("keptAt", { host: stored.host }) : "https://ntfy.sh/my-topic"}
        required={!stored}
        {...field("url")}
      />
      <PasswordInput
        label={t("ntfy.token")}
        autoComplete="new-password"
        placeholder={t(stored?.hasSecret ? "kept" : "none")}
        {...field("token")}
      />
    </>
  );
}
