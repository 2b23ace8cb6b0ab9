import { createClient } from "graphql-ws";
import { useSyncExternalStore } from "react";

const pingEvery = 10_000;
const longestRetryWait = 4_000;

let offline = false;
let pongTimeout: ReturnType<typeof setTimeout> | undefined;
const listeners = new Set<() => void>();

function setOffline(value: boolean) {
  offline = value;
  for (const listener of listeners) listener();
}

/** Waits longer after each failure. The random part keeps all pages from coming back at the same moment. */
function retryWait(retries: number): Promise<void> {
  const wait = Math.min(250 * 2 ** retries, longestRetryWait);
  const jitter = 0.5 + Math.random();
  return new Promise((resolve) => setTimeout(resolve, wait * jitter));
}

/** The one WebSocket of the page. It opens with the first subscription and reconnects for ever. */
export const socket = createClient({
  url: () => `${location.origin.replace(/^http/, "ws")}/graphql`,
  lazyCloseTimeout: 10_000,
  keepAlive: pingEvery,
  retryAttempts: Number.POSITIVE_INFINITY,
  shouldRetry: () => true,
  retryWait,
  on: {
    connected: () => setOffline(false),
    closed: () => {
      clearTimeout(pongTimeout);
      setOffline(true);
    },
    // A connection that died without closing, as after a laptop's sleep, shows only by its silence.
    ping: (received) => {
      if (!received) pongTimeout = setTimeout(() => socket.terminate(), pingEvery);
    },
    pong: () => clearTimeout(pongTimeout),
  },
});

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** True from the loss of the connection to the server until it is back. */
export function useOffline() {
  return useSyncExternalStore(subscribe, () => offline);
}
