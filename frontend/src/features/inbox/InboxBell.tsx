import { Indicator } from "@mantine/core";
import { IconBell } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useLive } from "@/api/live";
import { IconButton } from "@/ui/IconButton";
import { UnreadAlerts } from "./unread";

export default function InboxBell() {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const [unread, setUnread] = useState(0);
  useLive(UnreadAlerts, {}, ({ unreadAlerts }) => setUnread(unreadAlerts));
  return (
    <Indicator
      disabled={unread === 0}
      label={unread > 99 ? "99+" : unread}
      color="red"
      size={16}
      offset={4}
      display="flex"
    >
      <IconButton icon={IconBell} label={t("shell.unread", { unread })} onClick={() => navigate({ to: "/inbox" })} />
    </Indicator>
  );
}
