import { TextInput, type TextInputProps } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { IconButton } from "./IconButton";
import { monospaceInput } from "./styles";

/** A token, link or command to be copied. */
export function CopyField({ value, ...input }: { value: string; label: string } & TextInputProps) {
  const { t } = useTranslation();
  const { copy, copied } = useClipboard();
  return (
    <TextInput
      readOnly
      value={value}
      onFocus={(event) => event.currentTarget.select()}
      styles={monospaceInput}
      rightSection={
        <IconButton
          icon={copied ? IconCheck : IconCopy}
          label={copied ? t("copied") : t("copy")}
          onClick={() => copy(value)}
        />
      }
      {...input}
    />
  );
}
