import { useQuery } from "urql";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";

/** All that the editor knows of a schedule. `input` has only ids, so the names of those things are fetched beside it. */
export const EditorQuery = graphql(`
  query ScheduleEditor($id: ID!, $stored: Boolean!) {
    scheduleDefaults
    schedule(id: $id) @include(if: $stored) {
      id version canEdit name input
      target { id name }
      documents { id name }
      conversation { id title }
      notifications { id urlHost }
    }
  }
`);

export type StoredSchedule = NonNullable<ResultOf<typeof EditorQuery>["schedule"]>;

export function useEditorQuery(id?: string) {
  return useQuery({ query: EditorQuery, variables: { id: id ?? "", stored: id !== undefined } });
}

/** The API gives `input` and `scheduleDefaults` as JSON, in the form of CreateScheduleInput. */
export const asInput = (json: unknown) => json as Partial<Schema<"CreateScheduleInput">>;
