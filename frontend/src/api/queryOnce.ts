import type { AnyVariables, DocumentInput } from "urql";
import { createRequest } from "urql";
import { client } from "./client";

let lastKey = 0;

/** Asks a query once, and throws its error. */
export async function queryOnce<Data, Variables extends AnyVariables>(
  query: DocumentInput<Data, Variables>,
  variables: Variables,
): Promise<Data> {
  // urql joins requests that have the same key, so an earlier request could otherwise answer with older data.
  lastKey += 1;
  const { data, error } = await client.executeQuery({ ...createRequest(query, variables), key: lastKey });
  if (error) throw error;
  return data as Data;
}
