import { IconCalendarTime } from "@tabler/icons-react";
import type { Slots } from "./types";

export const scheduler: Slots = {
  navigation: [{ to: "/scheduler", label: "scheduler.schedules", icon: IconCalendarTime, group: "main", order: 0 }],
};
