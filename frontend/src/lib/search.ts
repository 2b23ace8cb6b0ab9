// Readers for a route's `validateSearch`. Anyone can edit an address, so a value that makes no sense is dropped.

/** The router parses `?q=2027` as a number; it is text all the same. */
export function text(value: unknown): string | undefined {
  if (typeof value === "number") return String(value);
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** A date like 2027-01-31. */
export function isoDate(value: unknown): string | undefined {
  return text(value)?.match(/^\d{4}-\d\d-\d\d$/)?.[0];
}

export function oneOf<const Option extends string>(value: unknown, options: readonly Option[]): Option | undefined {
  return options.find((option) => option === value);
}

export function flag(value: unknown): true | undefined {
  return value === true || undefined;
}

/** `Object.keys` for an object whose keys are all in its type. */
export function keysOf<Key extends string>(object: Record<Key, unknown>): Key[] {
  return Object.keys(object) as Key[];
}
