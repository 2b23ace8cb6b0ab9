import { type FragmentOf, graphql } from "@/api/graphql";

export const FigureFields = graphql(`
  fragment FigureFields on Figure { text status cited note lead source inChart evidence { query columns rows lit } }
`);

export type Figure = FragmentOf<typeof FigureFields>;

/** Whether a reader should not rely on a figure. */
export const inDoubt = ({ status }: Figure) => status === "UNTRACED" || status === "MISPLACED";
