import { type FragmentOf, graphql, type ResultOf } from "@/api/graphql";

/** What both the history and a run's page show of a run. */
export const RunHead = graphql(`
  fragment RunHead on Run {
    id
    status
    alarm
    origin
    triggeredBy
    triggeredByName
    scheduledAt
    startedAt
    finishedAt
    attempts
    missedCount
    missedUntil
    undelivered
    reason { code message }
    conversation { id }
  }
`);

export type RunHead = FragmentOf<typeof RunHead>;

export const CancelRun = graphql(`mutation CancelRun($id: ID!) { cancelRun(id: $id) { id } }`);
export const RestartRun = graphql(`mutation RestartRun($id: ID!) { restartRun(id: $id) { id } }`);

export const Runs = graphql(
  `
  query Runs($first: Int, $after: Cursor, $filter: RunFilter) {
    runs(first: $first, after: $after, filter: $filter) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { ...RunHead partName restartedAs { id } schedule { id name canEdit } }
    }
  }
`,
  [RunHead],
);

export type ListedRun = ResultOf<typeof Runs>["runs"]["nodes"][number];
