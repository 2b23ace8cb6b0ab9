import { type FragmentOf, graphql } from "@/api/graphql";

export const ReportFields = graphql(`
  fragment ReportFields on Report {
    title
    subtitle
    blocks {
      kind title text detail tone wide
      numbers { label value unit change before trend }
      table { columns { label type } rows cut }
      chart { svg imageUrl }
    }
  }
`);

export type Report = FragmentOf<typeof ReportFields>;
export type Block = Report["blocks"][number];
export type KeyNumber = Block["numbers"][number];
export type Rows = NonNullable<Block["table"]>;
