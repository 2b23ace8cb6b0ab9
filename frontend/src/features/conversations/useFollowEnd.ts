import { useCallback } from "react";

const nearEnd = 200;

/** A ref for a growing list. The page stays at its end until the reader scrolls up. */
export function useFollowEnd() {
  return useCallback((list: HTMLElement | null) => {
    if (!list) return;
    const page = document.documentElement;
    let following = true;
    let top = page.scrollTop;
    const onScroll = () => {
      const atEnd = page.scrollHeight - page.scrollTop - page.clientHeight < nearEnd;
      following = atEnd || (following && page.scrollTop >= top);
      top = page.scrollTop;
    };
    const observer = new ResizeObserver(() => following && page.scrollTo({ top: page.scrollHeight }));
    observer.observe(list);
    addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      removeEventListener("scroll", onScroll);
    };
  }, []);
}
