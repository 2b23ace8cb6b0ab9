export type Value = string | number | boolean | null;
export type Values = Record<string, Value>;

/** The API gives parameters as JSON. A name that starts with @ is Belfry's own. */
export function entriesOf(json: unknown): [string, Value][] {
  return Object.entries((json ?? {}) as Values).filter(([name]) => !name.startsWith("@"));
}

/** Text that is a number becomes one, unless digits would be lost, as in 007 or 1.50. */
export function typedValue(typed: string): Value {
  const number = Number(typed);
  const losesNothing = Number.isFinite(number) && String(number) === typed;
  return losesNothing ? number : typed;
}

interface Choice {
  values: Values;
  /** How many rows have them. */
  rows: number;
}

/** Each value of each column of an audience, by a label such as "region: North". */
export function choicesOf(rows: Values[]): Map<string, Choice> {
  const choices = new Map<string, Choice>();
  for (const column of new Set(rows.flatMap(Object.keys))) {
    for (const row of rows) {
      const value = row[column] ?? "";
      if (value === "") continue;
      const label = `${column}: ${value}`;
      choices.set(label, { values: { [column]: value }, rows: (choices.get(label)?.rows ?? 0) + 1 });
    }
  }
  return choices;
}

/** The first column of an audience's list that holds a mail address. */
export function addressColumnOf(rows: unknown): string | undefined {
  const [first] = (rows ?? []) as Values[];
  return entriesOf(first).find(([, value]) => String(value).includes("@"))?.[0];
}
