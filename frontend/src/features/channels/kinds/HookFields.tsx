import { Button, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { kinds } from "../kinds";
import type { KindFieldsProps } from "../values";

function newSecret() {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}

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
        <TextInput
          label={t("hook.secret")}
          description={t("hook.secretHint")}
          autoComplete="off"
          placeholder={stored?.hasSecret ? t("kept") : "whsec_…"}
          rightSectionWidth={92}
          rightSection={
            <Button
              variant="subtle"
              size="compact-xs"
              onClick={() => form.setFieldValue("config.webhook.secret", newSecret())}
            >
              {t("hook.generate")}
            </Button>
          }
          {...form.getInputProps("config.webhook.secret")}
        />
      )}
    </>
  );
}
