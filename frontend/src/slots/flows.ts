import { IconCalendar, IconLayoutDashboard, IconSitemap, IconTimeline } from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots } from "./types";

export const flows: Slots = {
  navigation: [
    { to: "/flows", label: "flows.flows", icon: IconSitemap, group: "build", order: 52 },
    { to: "/dashboards", label: "flows.dashboards", icon: IconLayoutDashboard, group: "build", order: 54 },
  ],
  targets: [
    {
      kind: "FLOW",
      label: "flows.flow",
      icon: IconSitemap,
      order: 30,
      prompt: "optional",
      fromStored: ({ id }) => ({ flowId: id }),
      Form: lazy(() => import("@/features/flows/FlowTarget")),
    },
    {
      kind: "DASHBOARD",
      label: "flows.dashboard",
      icon: IconLayoutDashboard,
      order: 40,
      prompt: "optional",
      fromStored: ({ id }) => ({ dashboardId: id }),
      Form: lazy(() => import("@/features/dashboards/DashboardTarget")),
    },
  ],
  schedulerViews: [
    {
      id: "gantt",
      label: "flows.gantt",
      icon: IconTimeline,
      Component: lazy(() => import("@/features/timeline/GanttView")),
    },
    {
      id: "calendar",
      label: "flows.calendar",
      icon: IconCalendar,
      Component: lazy(() => import("@/features/timeline/CalendarView")),
    },
  ],
  runSections: [
    { id: "flow", order: 35, targets: ["FLOW"], Component: lazy(() => import("@/features/flows/FlowRunSection")) },
    {
      id: "export",
      order: 20,
      targets: ["DASHBOARD"],
      Component: lazy(() => import("@/features/dashboards/ExportSection")),
    },
  ],
};
