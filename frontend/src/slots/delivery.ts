import { IconBellCog, IconInbox, IconSend } from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots } from "./types";

export const delivery: Slots = {
  navigation: [{ to: "/inbox", label: "delivery.inbox", icon: IconInbox, group: "main", order: 60 }],
  settings: [
    { to: "/settings/alerts", label: "delivery.alerts", icon: IconBellCog, group: "account", order: 60 },
    { to: "/settings/channels", label: "delivery.channels", icon: IconSend, group: "connections", adminOnly: true },
  ],
  header: [{ id: "inbox", order: 20, Component: lazy(() => import("@/features/inbox/InboxBell")) }],
  editorSections: [
    {
      id: "notifications",
      place: "main",
      fields: ["titleTemplate", "notifications"],
      Component: lazy(() => import("@/features/notifications/NotificationsSection")),
    },
  ],
  scheduleSections: [
    { id: "notifications", Component: lazy(() => import("@/features/notifications/ScheduleNotifications")) },
  ],
  runSections: [{ id: "deliveries", order: 40, Component: lazy(() => import("@/features/notifications/Deliveries")) }],
};
