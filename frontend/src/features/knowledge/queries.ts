import { type FragmentOf, graphql } from "@/api/graphql";

export const BaseFields = graphql(`
  fragment BaseFields on KnowledgeBase {
    id revision name description private embeddingModelId embeddingProblem canEdit updatedAt owner { id name }
  }
`);
export type Base = FragmentOf<typeof BaseFields>;

export const DocumentFields = graphql(`fragment DocumentFields on Document { id name size passages createdAt }`);
export type Document = FragmentOf<typeof DocumentFields>;

export const ScheduleDocuments = graphql(
  `query ScheduleDocuments($id: ID!) { schedule(id: $id) { documents { ...DocumentFields } } }`,
  [DocumentFields],
);
