import { type FragmentOf, graphql, type ResultOf } from "@/api/graphql";
import { FigureFields } from "@/features/figures/queries";

/** What both the history and a run's page show of a run. */
export const RunHead = graphql(`
  fragment RunHead on Run {
    id
    status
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

export const RunDetail = graphql(
  `
  query RunDetail($id: ID!) {
    run(id: $id) {
      ...RunHead
      scheduleVersion
      effort { level source }
      withheld
      restartRepeats
      restartedAs { id }
      restartOf { id }
      result
      figures { ...FigureFields }
      fallbackModel
      parameters
      partName
      hasParts
      parent { id }
      reportFiles { name url }
      dataText
      plain
      event
      usage { inputTokens outputTokens cost }
      failedAttempts { number endedAt reason { code message } }
      steps { id kind name status attempt startedAt finishedAt error }
      attachments { id kind name title size url }
      deliveries { id status destination attempts error finishedAt }
      schedule {
        id
        name
        canEdit
        timeZone
        version
        source
        owner { id name }
        trigger { kind }
        target { kind id name }
      }
    }
  }
`,
  [RunHead, FigureFields],
);

export type Run = NonNullable<ResultOf<typeof RunDetail>["run"]>;

export const CancelRun = graphql(`mutation CancelRun($id: ID!) { cancelRun(id: $id) { id } }`);
export const RestartRun = graphql(`mutation RestartRun($id: ID!) { restartRun(id: $id) { id } }`);

export const Runs = graphql(
  `
  query Runs($first: Int, $after: Cursor, $filter: RunFilter) {
    runs(first: $first, after: $after, filter: $filter) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { ...RunHead partName schedule { id name canEdit } }
    }
  }
`,
  [RunHead],
);

export type ListedRun = ResultOf<typeof Runs>["runs"]["nodes"][number];
