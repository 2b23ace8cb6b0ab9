import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void) {
  listeners.add(listener);
  timer ??= setInterval(() => {
    for (const notify of listeners) notify();
  }, 1000);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** A text or number that depends on the time. One clock serves the page; a component renders only when its value changes. */
export function useNow<Value extends string | number | boolean>(read: (now: number) => Value): Value {
  // Whole seconds, since React reads twice in one render and wants the same answer.
  return useSyncExternalStore(subscribe, () => read(Math.ceil(Date.now() / 1000) * 1000));
}
