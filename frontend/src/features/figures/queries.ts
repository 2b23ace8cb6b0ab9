import { type FragmentOf, graphql } from "@/api/graphql";

export const FigureFields = graphql(`
  fragment FigureFields on Figure { text status source inChart evidence { query columns rows lit } }
`);

export type Figure = FragmentOf<typeof FigureFields>;
