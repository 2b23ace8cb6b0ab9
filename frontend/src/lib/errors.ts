import type { CombinedError } from "@urql/core";

/** Messages by the dotted path of the input field that they are about, such as `trigger.cron.expression`. */
export type FieldErrors = Record<string, string>;

/** The API's `extensions.code`; NETWORK when the server gave no answer, INTERNAL when the error has no code. */
export function errorCode(error: CombinedError): string {
  const [first] = error.graphQLErrors;
  if (!first) return "NETWORK";
  return typeof first.extensions.code === "string" ? first.extensions.code : "INTERNAL";
}

/** The server's words as a sentence; empty when it gave none. */
export function errorMessage(error: CombinedError): string {
  return error.graphQLErrors.map(({ message }) => capitalize(message)).join(" ");
}

export function fieldErrors(error: CombinedError | undefined): FieldErrors {
  const errors: FieldErrors = {};
  for (const { extensions, message } of error?.graphQLErrors ?? []) {
    if (typeof extensions.field === "string" && extensions.field) errors[extensions.field] ??= capitalize(message);
  }
  return errors;
}

/** The first error about `path` or anything inside it. */
export function errorUnder(errors: FieldErrors, path: string): string | undefined {
  return Object.entries(errors).find(([field]) => field === path || field.startsWith(`${path}.`))?.[1];
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
