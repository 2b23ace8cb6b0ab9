import { Portal, Stack } from "@mantine/core";
import type { KeyboardEvent, ReactNode, SyntheticEvent } from "react";
import { useState } from "react";
import classes from "./Timeline.module.css";

/** One tooltip for thousands of marks: it shows the label of whichever `data-tip` element is hovered or focused. */
export function Tips({ children }: { children: ReactNode }) {
  const [tip, setTip] = useState<{ text: string | null; left: number; top: number }>();

  function show({ target }: SyntheticEvent) {
    const element = target instanceof Element ? target.closest("[data-tip]") : null;
    if (!element) {
      setTip(undefined);
      return;
    }
    const box = element.getBoundingClientRect();
    const middle = box.left + box.width / 2;
    // The margin keeps the whole tooltip on the screen.
    const left = Math.min(Math.max(middle, 160), innerWidth - 160);
    setTip({ text: element.ariaDescription ?? element.ariaLabel, left, top: box.top });
  }

  /** A row of marks is one stop of the Tab key; the arrow keys move along it. */
  function step(event: KeyboardEvent) {
    const { target, key } = event;
    if (key === "Escape") setTip(undefined);
    if (!(target instanceof HTMLElement) || !target.matches("[data-tip]")) return;
    if (key !== "ArrowRight" && key !== "ArrowLeft") return;
    const next = key === "ArrowRight" ? target.nextElementSibling : target.previousElementSibling;
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  }

  const hide = () => setTip(undefined);
  return (
    <Stack gap="sm" onMouseOver={show} onFocus={show} onMouseLeave={hide} onBlur={hide} onKeyDown={step}>
      {children}
      {tip && (
        <Portal>
          <div className={classes.tip} style={{ left: tip.left, top: tip.top }} aria-hidden>
            {tip.text}
          </div>
        </Portal>
      )}
    </Stack>
  );
}
