import { Button, Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { CopyField } from "@/ui/CopyField";
import { Dialog } from "@/ui/Dialog";
import { StatusBadge } from "@/ui/StatusBadge";

export interface Enrollment {
  token: string;
  device: { id: string; name: string };
}

interface TokenDialogProps {
  enrollment: Enrollment;
  online: boolean;
  onClose(): void;
}

/** Shows a device's token, this once, and whether its runner has connected. */
export function TokenDialog({ enrollment: { token, device }, online, onClose }: TokenDialogProps) {
  const { t } = useTranslation("devices");
  return (
    <Dialog size="lg" title={t("token.title", { name: device.name })} closeOnClickOutside={false} onClose={onClose}>
      <Stack gap="sm">
        <Text size="sm">{t("token.intro")}</Text>
        <CopyField label={t("token.token")} description={t("token.tokenHint")} value={token} />
        <CopyField label={t("token.command")} value={`belfry runner --server ${location.origin}`} />
        <Group justify="space-between" mt="sm">
          <div role="status">
            <StatusBadge status={online ? "ONLINE" : "PENDING"} label={online ? t("connected") : t("token.waiting")} />
          </div>
          <Button onClick={onClose}>{t("token.done")}</Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
