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
