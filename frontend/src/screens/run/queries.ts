import type { ResultOf } from "@/api/graphql";
import { graphql } from "@/api/graphql";
import { FigureFields } from "@/features/figures/queries";
import { RunHead } from "@/features/runs/queries";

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
      deliveries { id status reasonCode destination attempts error finishedAt }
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
