import { Client, fetchExchange, subscriptionExchange } from "@urql/core";
import i18next from "i18next";
import { createRefresher } from "./refresh";
import { socket } from "./socket";
import { ViewerQuery } from "./viewer";

const refresher = createRefresher(() => refresher.refresh(ViewerQuery));

export const { refresh } = refresher;

export const client = new Client({
  url: "/graphql",
  preferGetMethod: false,
  fetchOptions: () => ({ headers: { "Belfry-Language": i18next.language } }),
  exchanges: [
    refresher.exchange,
    fetchExchange,
    subscriptionExchange({
      forwardSubscription: (request) => ({
        subscribe: (sink) => ({ unsubscribe: socket.subscribe({ ...request, query: request.query ?? "" }, sink) }),
      }),
    }),
  ],
});

i18next.on("languageChanged", () => refresh());

// Whatever changed while the socket was closed was announced to nobody.
socket.on("connected", (_socket, _payload, wasRetry) => {
  if (wasRetry) refresh();
});
// The server closes the socket of a session that has ended.
socket.on("closed", () => refresh(ViewerQuery));
