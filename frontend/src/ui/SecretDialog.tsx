import { Button, Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { CopyField } from "./CopyField";
import { Dialog } from "./Dialog";

interface SecretDialogProps {
  title: string;
  hint: string;
  label: string;
  value: string;
  onClose(): void;
}

/** Shows a token or a link for the only time. */
export function SecretDialog({ title, hint, label, value, onClose }: SecretDialogProps) {
  const { t } = useTranslation("people");
  return (
    <Dialog onClose={onClose} title={title} size="lg" closeOnClickOutside={false}>
      <Stack gap="sm">
        <Text size="sm">{hint}</Text>
        <CopyField label={label} value={value} data-autofocus />
        <Group justify="flex-end" mt="sm">
          <Button onClick={onClose}>{t("done")}</Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
