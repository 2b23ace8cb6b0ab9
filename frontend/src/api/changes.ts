import { graphql } from "./graphql";

// For `useLiveRefresh`. They carry only an id, so a burst costs little, and equal subscriptions share one stream.

export const RunChanged = graphql(`
  subscription RunChanged($scheduleId: ID) {
    runChanged(scheduleId: $scheduleId) { id }
  }
`);

export const ScheduleChanged = graphql(`
  subscription ScheduleChanged {
    scheduleChanged { id }
  }
`);
