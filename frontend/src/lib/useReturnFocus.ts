import { useEffect, useState } from "react";

/**
 * For a dialog that is unmounted rather than closed, where Mantine's own return of the focus never happens.
 * If what opened it is gone, as a menu's item is, the focus goes to the dialog underneath.
 */
export function useReturnFocus() {
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (document.activeElement !== document.body) return;
      const beneath = [...document.querySelectorAll("[role=dialog]")].at(-1);
      const next = opener?.isConnected && opener !== document.body ? opener : beneath;
      if (next instanceof HTMLElement) next.focus({ preventScroll: true });
    },
    [opener],
  );
}
