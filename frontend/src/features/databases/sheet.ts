import { type FragmentOf, graphql, type Schema } from "@/api/graphql";

export const SheetFields = graphql(`
  fragment SheetFields on ImportedTable {
    name sheet part rows notes firstRows sums exists
    columns { name } question { field column message } doubtfulRows { line text doubt }
  }
`);
export type Sheet = FragmentOf<typeof SheetFields>;
export type SheetOptions = Omit<Schema<"ImportSheetInput">, "sheet" | "part">;
