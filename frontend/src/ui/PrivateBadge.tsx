import { Badge } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

/** Marks a source whose runs only their owner and admins see. */
export function PrivateBadge() {
  const { t } = useTranslation();
  return (
    <Badge color="gray" leftSection={<IconLock size={12} aria-hidden />}>
      {t("private")}
    </Badge>
  );
}
