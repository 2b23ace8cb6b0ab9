import { type FragmentOf, graphql } from "@/api/graphql";

export const DatabaseFields = graphql(`
  fragment DatabaseFields on Database { id revision name description kind address private canEdit updatedAt owner { id name } }
`);

export type Database = FragmentOf<typeof DatabaseFields>;
