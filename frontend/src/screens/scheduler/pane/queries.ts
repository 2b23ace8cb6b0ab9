import { graphql, type ResultOf } from "@/api/graphql";
import { ScheduleHead } from "@/features/schedules/queries";

export const ScheduleDetail = graphql(
  `
  query ScheduleDetail($id: ID!, $language: String) {
    schedule(id: $id) {
      ...ScheduleHead
      description
      prompt
      version
      stateChangedAt
      failureStreak
      nextTryAt
      warnings
      slowedTo
      startAt
      endAt
      maxRuns
      createdAt
      calendar { skipDates holidayCountry jitter }
      heartbeat { __typename } inboundHook { lastUsedAt }
      owner { id name }
      follows { id name }
      conversation { id }
      copiedFrom { scheduleId ownerName }
      policy { overlap catchUp maxRetries retryDelay timeout deadLetterAfter autoResume }
    }
  }
`,
  [ScheduleHead],
);

export type Detail = NonNullable<ResultOf<typeof ScheduleDetail>["schedule"]>;
