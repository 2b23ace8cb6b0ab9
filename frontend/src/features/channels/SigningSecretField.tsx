import { Button, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

function newSecret() {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}

interface SigningSecretFieldProps {
  value?: string;
  onChange(value: string): void;
  error?: ReactNode;
  /** Whether an empty field keeps a stored one. */
  kept?: boolean;
}

/** The secret of Standard Webhooks' signatures. */
export function SigningSecretField({ value, onChange, error, kept }: SigningSecretFieldProps) {
  const { t } = useTranslation("channels");
  return (
    <TextInput
      label={t("hook.secret")}
      description={t("hook.secretHint")}
      autoComplete="off"
      placeholder={kept ? t("kept") : "whsec_…"}
      rightSectionWidth={92}
      rightSection={
        <Button variant="subtle" size="compact-xs" onClick={() => onChange(newSecret())}>
          {t("hook.generate")}
        </Button>
      }
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
      error={error}
    />
  );
}
