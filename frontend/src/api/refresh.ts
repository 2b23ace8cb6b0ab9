import {
  type Client,
  createRequest,
  type DocumentInput,
  type Exchange,
  makeOperation,
  type Operation,
} from "@urql/core";
import { map, pipe, tap } from "wonka";
import { errorCode } from "@/lib/errors";

interface Watched {
  operation: Operation;
  inFlight: boolean;
  /** A refresh was asked for while the query was in flight, so its answer may already be out of date. */
  again: boolean;
  data?: unknown;
}

/**
 * Keeps the queries on screen fresh, in place of a cache. Each is asked again after every mutation and on `refresh`,
 * with at most one request in flight, so a burst of changes costs a few requests. While the server is away or the
 * session has expired, a query keeps its last data beside the error: a form that was built from it stays mounted.
 */
export function createRefresher(onUnauthenticated: () => void) {
  const watched = new Map<number, Watched>();
  let client: Client | undefined;

  function ask(entry: Watched) {
    if (entry.inFlight) {
      entry.again = true;
      return;
    }
    entry.again = false;
    const context = { ...entry.operation.context, requestPolicy: "network-only" as const };
    client?.reexecuteOperation(makeOperation("query", entry.operation, context));
  }

  /** Asks again for the given queries, with whatever variables they are shown; with no argument, for all. */
  function refresh(...queries: DocumentInput<unknown, never>[]) {
    const wanted = queries.map((query) => createRequest(query as DocumentInput, {}).query);
    for (const entry of watched.values()) {
      if (wanted.length === 0 || wanted.includes(entry.operation.query)) ask(entry);
    }
  }

  function watch(operation: Operation) {
    if (operation.kind === "teardown") watched.delete(operation.key);
    if (operation.kind !== "query") return;
    watched.set(operation.key, { ...watched.get(operation.key), operation, inFlight: true, again: false });
  }

  const exchange: Exchange = (input) => {
    client = input.client;
    return (operations) =>
      pipe(
        input.forward(pipe(operations, tap(watch))),
        map((result) => {
          const { kind, key, context } = result.operation;
          const code = result.error && errorCode(result.error);
          if (code === "UNAUTHENTICATED") onUnauthenticated();
          if (kind === "mutation" && !result.error && context.refresh !== false) refresh();

          const entry = watched.get(key);
          if (kind !== "query" || !entry) return result;
          entry.inFlight = false;
          if (entry.again) queueMicrotask(() => ask(entry));

          const keepsLastData = code === "UNAUTHENTICATED" || code === "NETWORK";
          if (keepsLastData) return { ...result, data: entry.data };
          entry.data = result.data;
          return result;
        }),
      );
  };

  /** The data of the queries on screen. */
  const shown = () => [...watched.values()].map(({ data }) => data);

  return { exchange, refresh, shown };
}
