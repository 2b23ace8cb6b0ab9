import { IconDeviceDesktop, IconListNumbers, IconTerminal2, IconUserCog } from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots } from "./types";

export const devices: Slots = {
  navigation: [
    { to: "/scripts", label: "devices.scripts", icon: IconTerminal2, group: "machines", order: 10 },
    { to: "/devices", label: "devices.devices", icon: IconDeviceDesktop, group: "machines", order: 20 },
    { to: "/queue", label: "devices.queue", icon: IconListNumbers, group: "machines", order: 30 },
    { to: "/scheduler-users", label: "devices.schedulerUsers", icon: IconUserCog, group: "machines", order: 40 },
  ],
  settings: [
    {
      to: "/settings/devices",
      label: "devices.settings",
      icon: IconDeviceDesktop,
      group: "installation",
      adminOnly: true,
    },
  ],
  targets: [
    {
      kind: "SCRIPT",
      label: "devices.script",
      icon: IconTerminal2,
      order: 60,
      prompt: "none",
      // The stored config has the fields of ScriptTargetInput.
      fromStored: ({ id, config }) => ({ script: { ...(typeof config === "object" && config), scriptId: id } }),
      Form: lazy(() => import("@/features/scripts/ScriptTargetForm")),
    },
  ],
  scheduleSections: [
    { id: "route", targets: ["SCRIPT"], Component: lazy(() => import("@/features/scripts/ScheduleRoute")) },
  ],
  scheduleTabs: [
    { id: "trends", label: "devices.trends", order: 30, Component: lazy(() => import("@/features/history/Trends")) },
  ],
  runSections: [
    {
      id: "executions",
      order: 35,
      targets: ["SCRIPT", "FLOW"],
      Component: lazy(() => import("@/features/executions/RunExecutions")),
    },
    { id: "diff", order: 40, Component: lazy(() => import("@/features/history/ResultDiff")) },
  ],
};
