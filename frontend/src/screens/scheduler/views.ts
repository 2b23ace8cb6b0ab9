import { IconCalendar, IconTimeline } from "@tabler/icons-react";
import { lazy } from "react";

/** The scheduler's views beside the list; `id` is the address's `view`. */
export const timelineViews = [
  {
    id: "gantt",
    label: "page.gantt",
    icon: IconTimeline,
    Component: lazy(() => import("@/features/timeline/GanttView")),
  },
  {
    id: "calendar",
    label: "page.calendar",
    icon: IconCalendar,
    Component: lazy(() => import("@/features/timeline/CalendarView")),
  },
] as const;
