import { graphql, type ResultOf } from "@/api/graphql";

export const Windows = graphql(`
  query MaintenanceWindows {
    maintenanceWindows { id revision name tag startAt cron timeZone duration hold nextStart nextEnd }
  }
`);

export type MaintenanceWindow = ResultOf<typeof Windows>["maintenanceWindows"][number];
