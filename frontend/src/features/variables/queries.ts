import { graphql, type ResultOf } from "@/api/graphql";

export const Variables = graphql(`
  query Variables {
    variables { id revision name value secret hosts scriptIds signedIn canEdit oauth { tokenUrl clientId authUrl scope } }
  }
`);

export type Variable = ResultOf<typeof Variables>["variables"][number];
