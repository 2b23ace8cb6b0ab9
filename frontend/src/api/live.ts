import type { AnyVariables, DocumentInput } from "@urql/core";
import { useEffect, useEffectEvent } from "react";
import { onEnd, pipe, subscribe } from "wonka";
import { client, refresh } from "./client";

const resubscribeAfter = 2_000;
const refreshAtMostEvery = 400;

/**
 * Calls `onEvent` for each event of a subscription, without rendering. A subscription that the server ends, as it
 * does when it restarts, is opened again. Null variables switch it off.
 */
export function useLive<Data, Variables extends AnyVariables>(
  subscription: DocumentInput<Data, Variables>,
  variables: NoInfer<Variables> | null,
  onEvent: (data: Data) => void,
) {
  const handle = useEffectEvent(onEvent);
  const key = JSON.stringify(variables);

  useEffect(() => {
    const current: Variables | null = JSON.parse(key);
    if (current === null) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const open = () =>
      pipe(
        client.subscription(subscription, current),
        onEnd(() => {
          timer = setTimeout(() => {
            stream = open();
          }, resubscribeAfter);
        }),
        subscribe((result) => result.data && handle(result.data)),
      );
    let stream = open();
    return () => {
      stream.unsubscribe();
      clearTimeout(timer);
    };
  }, [subscription, key]);
}

/** The queries that wait for the cooldown to end before they are asked again. */
const due = new Set<DocumentInput<unknown, never>>();
let cooldown: ReturnType<typeof setTimeout> | undefined;

function flush() {
  cooldown = undefined;
  if (due.size === 0) return;
  refresh(...due);
  due.clear();
  cooldown = setTimeout(flush, refreshAtMostEvery);
}

/** Asks `queries` again when the subscription has an event: at once, then a few times a second at most. */
export function useLiveRefresh<Data, Variables extends AnyVariables>(
  subscription: DocumentInput<Data, Variables>,
  variables: NoInfer<Variables> | null,
  ...queries: DocumentInput<unknown, never>[]
) {
  const changed = () => {
    for (const query of queries) due.add(query);
    if (!cooldown) flush();
  };
  useLive(subscription, variables, changed);

  // A change can fall between the queries' first answer and the start of the subscription.
  const catchUp = useEffectEvent(changed);
  const key = JSON.stringify(variables);
  useEffect(() => {
    if (key === "null") return;
    const timer = setTimeout(catchUp, 1_000);
    return () => clearTimeout(timer);
  }, [key]);
}
