import { useState } from "react";

/** Steps through a list by its cursors. A new `listKey`, such as another filter, goes back to the first page. */
export function usePages(listKey: string) {
  const [state, setState] = useState({ listKey, cursors: [] as string[] });
  if (state.listKey !== listKey) setState({ listKey, cursors: [] });
  const cursors = state.listKey === listKey ? state.cursors : [];
  return {
    index: cursors.length,
    after: cursors.at(-1),
    next: (cursor: string) => setState({ listKey, cursors: [...new Set([...cursors, cursor])] }),
    previous: () => setState({ listKey, cursors: cursors.slice(0, -1) }),
  };
}
