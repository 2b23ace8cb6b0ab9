import { TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { kinds } from "../kinds";
import { SigningSecretField } from "../SigningSecretField";
import type { KindFieldsProps } from "../values";

/** The fields of every kind that is reached by one address. */
export function HookFields({ kind, form, stored }: KindFieldsProps) {
  const { t } = useTranslation("channels");
  const { member, address } = kinds[kind];
  return (
    <>
      <TextInput
        label={t("hook.url")}
        description={t("hook.urlHint")}
        autoComplete="off"
        placeholder={stored ? t("keptAt", { host: stored.host }) : address?.example}
        required={!stored}
        {...form.getInputProps(`config.${member}.url`)}
      />
      {kind === "WEBHOOK" && (
        <SigningSecretField kept={stored?.hasSecret} {...form.getInputProps("config.webhook.secret")} />
      )}
    </>
  );
}
