export interface Header {
  name: string;
  /** Null or missing for a stored secret, which the server never returns. */
  value?: string | null;
  secret?: boolean | null;
}

/** A templated HTTP call as the `http` target, a flow's step and a watch all edit it. */
export interface HttpRequest {
  method?: string | null;
  url: string;
  headers?: Header[] | null;
  body?: string | null;
}

/** Whether a row stands for a secret whose value only the server has. */
export function isStoredSecret({ secret, value }: Header): boolean {
  return Boolean(secret) && (value === null || value === undefined);
}

/** The headers to save. A row that was added and left empty is no header. */
export function filledHeaders(headers: HttpRequest["headers"]): Header[] {
  return (headers ?? []).filter(({ name, value }) => name || value);
}

/** The request to save. */
export function withoutEmptyHeaders<Request extends HttpRequest>(request: Request): Request {
  return { ...request, headers: filledHeaders(request.headers) };
}

/** Whether one of the headers has a name. The names of headers ignore case. */
export function hasName(headers: Header[], name: string): boolean {
  return headers.some((header) => header.name.toLowerCase() === name.toLowerCase());
}

/** Whether an earlier row has the same name. */
export function repeatsName(headers: Header[], index: number): boolean {
  const name = headers[index]?.name;
  if (!name) return false;
  return hasName(headers.slice(0, index), name);
}

/** An empty row with the name of a stored secret stands for that secret, also if the row was removed and added again. */
export function keepingStored(header: Header, storedSecrets: Header[]): Header {
  return !header.value && hasName(storedSecrets, header.name) ? { ...header, value: null } : header;
}
