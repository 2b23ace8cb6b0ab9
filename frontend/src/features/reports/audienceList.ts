import Papa from "papaparse";
import type { Values } from "@/features/parameters/values";
import { typedValue } from "@/features/parameters/values";

/** Reads a list as it is typed, or pasted from a spreadsheet. `odd` is the first row that has more cells than the header. */
export function readList(text: string): { rows: Values[]; odd?: number } {
  // The first tab, semicolon or comma in the header is the delimiter.
  const delimiter = text.trimStart().match(/^[^\n\t;,]*([\t;,])/)?.[1] ?? "\t";
  const { data, errors } = Papa.parse<Values>(text.trim(), {
    delimiter,
    header: true,
    skipEmptyLines: "greedy",
    transformHeader: (name) => name.trim(),
    transform: (cell) => typedValue(cell.trim()),
  });
  const odd = errors.find(({ code }) => code !== "TooFewFields")?.row;
  return { rows: data, odd: odd === undefined ? undefined : odd + 1 };
}

export function writeList(rows: Values[]): string {
  if (rows.length === 0) return "";
  const columns = new Set(rows.flatMap(Object.keys));
  return Papa.unparse(rows, { newline: "\n", columns: [...columns] });
}
