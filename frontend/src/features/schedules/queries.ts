import { type FragmentOf, graphql } from "@/api/graphql";

/** What both a row and the pane show of a schedule. */
export const ScheduleHead = graphql(`
  fragment ScheduleHead on Schedule {
    id
    name
    state
    source
    canEdit
    timeZone
    tags
    alarm
    maintenanceWindow { name nextEnd hold }
    parameters
    hasAudience
    nextRunAt
    runCount
    failureCount
    summary(language: $language)
    trigger { kind expression every anchor event }
    target { kind id name }
    problems { kind reason }
    runNowBlocked { code message }
  }
`);

export type ScheduleHead = FragmentOf<typeof ScheduleHead>;

export const ScheduleTags = graphql(`
  query ScheduleTags { scheduleTags }
`);
