import type { Header, HttpRequest } from "@/features/http/request";
import { filledHeaders } from "@/features/http/request";

/** The settings of the built-in handlers, which the API takes as JSON. */
export interface Config {
  url?: string;
  method?: string;
  headers?: Record<string, string>;
  body?: unknown;
  signingSecret?: string;
  callbackTimeout?: number;
  directory?: string;
  keep?: number;
}

export interface ConfigProps {
  config: Config;
  onChange(patch: Config): void;
  errorAt(path: string): string | undefined;
}

/** What a stored config has in place of a secret. Sent back, it keeps that secret. */
export const mask = "********";

/** The call of an `http` target, in the form that its editor takes. */
export function requestOf(config: Config): HttpRequest {
  const headers = Object.entries(config.headers ?? {}).map(([name, value]) =>
    value === mask ? { name, value: null, secret: true } : { name, value },
  );
  return { method: config.method ?? "POST", url: config.url ?? "", headers, body: bodyText(config.body) };
}

/** A stored body is text, or any other JSON value. */
function bodyText(body: unknown): string {
  if (body === undefined || body === null) return "";
  return typeof body === "string" ? body : JSON.stringify(body, null, 2);
}

/** The settings that an edit changed. The others stay as they are stored, so a JSON body does not turn into text. */
export function changedSettings(before: HttpRequest, after: HttpRequest): Config {
  const patch: Config = {};
  if (after.method !== before.method) patch.method = after.method ?? undefined;
  if (after.url !== before.url) patch.url = after.url;
  if (after.body !== before.body) patch.body = after.body || undefined;
  if (after.headers !== before.headers) {
    const entries = filledHeaders(after.headers).map((header) => [header.name, savedValue(header)]);
    patch.headers = Object.fromEntries(entries);
  }
  return patch;
}

/** An empty row that was a secret asks for the stored value, so the server refuses a renamed one and erases nothing. */
function savedValue({ value, secret }: Header): string {
  if (secret && !value) return mask;
  return value ?? mask;
}

/** The config's errors by the paths that the editor asks for. The server names a header, where the editor counts rows. */
export function requestErrors(request: HttpRequest, errorAt: ConfigProps["errorAt"]): ConfigProps["errorAt"] {
  const ofRows = filledHeaders(request.headers).map(({ name }) => errorAt(`headers.${name}`));
  return (path) => {
    const [field, row, part] = path.split(".");
    if (field !== "headers") return errorAt(path);
    if (row === undefined) return ofRows.some(Boolean) ? undefined : errorAt(path);
    return part === "value" ? ofRows[Number(row)] : undefined;
  };
}
