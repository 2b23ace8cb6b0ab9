import { Alert } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconPlugConnectedX } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useOffline } from "@/api/socket";

export function OfflineNotice() {
  const { t } = useTranslation();
  const offline = useOffline();
  // A reconnection that takes a moment is not worth a notice.
  const [stillOffline] = useDebouncedValue(offline, 1500);
  if (!offline || !stillOffline) return null;
  return (
    <Alert color="orange" icon={<IconPlugConnectedX aria-hidden />} title={t("offline.title")} mb="md" py="xs">
      {t("offline.description")}
    </Alert>
  );
}
