import Papa from "papaparse";

export type Value = string | number | boolean | null;
export type Values = Record<string, Value>;

/** The API gives parameters as JSON. A name that starts with @ is Belfry's own. */
export function entriesOf(json: unknown): [string, Value][] {
  return Object.entries((json ?? {}) as Values).filter(([name]) => !name.startsWith("@"));
}

/** What is typed as a number is one, unless that would change it, as it would 007 or 1.50. */
export function typedValue(typed: string): Value {
  return Number.isFinite(Number(typed)) && String(Number(typed)) === typed ? Number(typed) : typed;
}

/** Reads a list as it is typed, or pasted from a spreadsheet. `odd` is the first row that has more cells than the header. */
export function readList(text: string): { rows: Values[]; odd?: number } {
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
  return rows.length > 0 ? Papa.unparse(rows, { newline: "\n", columns: [...new Set(rows.flatMap(Object.keys))] }) : "";
}
