import { TextInput, type TextInputProps } from "@mantine/core";
import { IconEye, IconEyeOff } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/ui/IconButton";

export const minPassword = 8;

/** A password input whose "show" button can be reached by keyboard. */
export function PasswordField(props: TextInputProps) {
  const { t } = useTranslation("session");
  const [shown, setShown] = useState(false);
  return (
    <TextInput
      type={shown ? "text" : "password"}
      autoComplete="new-password"
      rightSection={
        <IconButton
          icon={shown ? IconEyeOff : IconEye}
          label={t(shown ? "hideTyping" : "showTyping")}
          onClick={() => setShown(!shown)}
        />
      }
      {...props}
    />
  );
}
