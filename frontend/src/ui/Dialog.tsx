import { Modal, type ModalProps } from "@mantine/core";
import { useEffect, useState } from "react";

/**
 * A dialog that is rendered only while it is open. Mantine returns the focus when a dialog is closed, but not when it
 * is unmounted. If what opened it is gone, as a menu's item is, the focus goes to the dialog underneath.
 */
export function Dialog(props: Omit<ModalProps, "opened">) {
  const [opener] = useState(document.activeElement);
  useEffect(() => {
    return () => returnFocus(opener);
  }, [opener]);
  return <Modal opened {...props} />;
}

function returnFocus(opener: Element | null) {
  // Something else has taken the focus already.
  if (document.activeElement !== document.body) return;
  const beneath = [...document.querySelectorAll("[role=dialog]")].at(-1);
  const next = opener?.isConnected && opener !== document.body ? opener : beneath;
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}
