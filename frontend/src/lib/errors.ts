import type { CombinedError } from "@urql/core";
import { fieldName } from "./fields";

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
  const sentences = error.graphQLErrors.map(({ message, extensions: { field } }) => {
    if (typeof field !== "string" || field === "") return capitalize(message);
    return `${fieldName(field)}: ${withoutPath(message, field)}`;
  });
  return sentences.join(" ");
}

export function withoutPath(message: string, field: string) {
  return message.startsWith(`${field}: `) ? message.slice(field.length + 2) : message;
}

export function fieldErrors(error: CombinedError | undefined): FieldErrors {
  const errors: FieldErrors = {};
  for (const { extensions, message } of error?.graphQLErrors ?? []) {
    const { field } = extensions;
    // The message starts with the field's path, which says nothing to someone who sees it under that field.
    if (typeof field === "string" && field) errors[field] ??= capitalize(withoutPath(message, field));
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
