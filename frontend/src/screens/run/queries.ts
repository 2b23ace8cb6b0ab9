import type { ResultOf } from "@/api/graphql";
import { graphql } from "@/api/graphql";
import { FigureFields } from "@/features/figures/queries";
import { ReportFields } from "@/features/reader/queries";
import { ReaderLinkFields } from "@/features/reader/ReaderLink";
import { RunHead } from "@/features/runs/queries";

export const RunDetail = graphql(
  `
  query RunDetail($id: ID!) {
    run(id: $id) {
      ...RunHead
      ...ReaderLinkFields
      scheduleVersion
      effort { level source }
      withheld
      restartRepeats
      restartedAs { id }
      restartOf { id }
      result
      report { ...ReportFields }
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
  [RunHead, FigureFields, ReportFields, ReaderLinkFields],
);

export type Run = NonNullable<ResultOf<typeof RunDetail>["run"]>;
