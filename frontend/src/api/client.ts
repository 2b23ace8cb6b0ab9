import { Client, fetchExchange, makeOperation, mapExchange, subscriptionExchange } from "@urql/core";
import i18next from "i18next";
import { createRefresher } from "./refresh";
import { socket } from "./socket";
import { ViewerQuery } from "./viewer";

const refresher = createRefresher(() => refresher.refresh(ViewerQuery));

export const { refresh, shown } = refresher;

/** urql sorts the keys of variables, but their order is the user's in an output schema and in an audience's rows. */
const keepOrder = mapExchange({
  onOperation(operation) {
    if (operation.kind !== "mutation") return operation;
    const send: typeof fetch = (url, init) =>
      fetch(url, {
        ...init,
        body: JSON.stringify({ ...JSON.parse(String(init?.body)), variables: operation.variables }),
      });
    return makeOperation("mutation", operation, { ...operation.context, fetch: send });
  },
});

export const client = new Client({
  url: "/graphql",
  preferGetMethod: false,
  fetchOptions: () => ({ headers: { "Belfry-Language": i18next.language } }),
  exchanges: [
    refresher.exchange,
    keepOrder,
    fetchExchange,
    subscriptionExchange({
      forwardSubscription: (request) => ({
        subscribe: (sink) => ({ unsubscribe: socket.subscribe({ ...request, query: request.query ?? "" }, sink) }),
      }),
    }),
  ],
});

i18next.on("languageChanged", () => refresh());

// Events were missed while the socket was closed, so every query is asked again.
socket.on("connected", (_socket, _payload, wasRetry) => {
  if (wasRetry) refresh();
});
// The server closes the socket of a session that has ended.
socket.on("closed", () => refresh(ViewerQuery));
