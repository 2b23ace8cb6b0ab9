import { IconCalendarTime, IconWebhook } from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots } from "./types";

export const scheduler: Slots = {
  navigation: [{ to: "/scheduler", label: "scheduler.schedules", icon: IconCalendarTime, group: "main", order: 0 }],
  targets: [
    {
      kind: "HANDLER",
      label: "scheduler.handler",
      icon: IconWebhook,
      order: 90,
      adminOnly: true,
      prompt: "none",
      fromStored: ({ id, config }) => ({ handler: { name: id, config } }),
      Form: lazy(() => import("@/features/schedules/targets/HandlerForm")),
    },
  ],
};
