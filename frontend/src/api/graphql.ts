import { initGraphQLTada } from "gql.tada";
import type { introspection } from "../graphql-env";

/** Parses a query or fragment and gives it the types of the server's schema. */
export const graphql = initGraphQLTada<{
  introspection: introspection;
  disableMasking: true;
  scalars: { ID: string; Time: string; Cursor: string; Milliseconds: number; JSON: unknown };
}>();

export type { FragmentOf, ResultOf, VariablesOf } from "gql.tada";

/** An enum or input type of the schema by name, such as `Schema<"RunStatus">`. */
export type Schema<Name extends Parameters<typeof graphql.scalar>[0]> = NonNullable<
  ReturnType<typeof graphql.scalar<Name>>
>;
