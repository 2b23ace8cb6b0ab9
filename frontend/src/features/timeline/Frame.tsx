import { Button, Group, Paper, Portal, SegmentedControl, Stack, Text, Title } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { type CSSProperties, type KeyboardEvent, type ReactNode, type SyntheticEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import { browserTimeZone } from "@/lib/format";
import { IconButton } from "@/ui/IconButton";
import { statusFill } from "@/ui/StatusBadge";
import { type Range, shift, titleOf } from "./range";
import classes from "./Timeline.module.css";
import type { SchedulerViewProps, Zoom } from "./types";

const zooms: Zoom[] = ["day", "week", "month"];
const accent = "var(--mantine-color-anchor)";
const legend = [
  ["PAST", "PAST", statusFill("COMPLETED")],
  ["FAILED", "PAST", statusFill("FAILED")],
  ["RUNS", "RUNS", statusFill("COMPLETED")],
  ["RUNNING", "RUNNING", statusFill("RUNNING")],
  ["DUE", "DUE", statusFill("PENDING")],
  ["NEXT", "NEXT", accent],
  ["FUTURE", "FUTURE", accent],
] as const;

interface FrameProps extends Pick<SchedulerViewProps, "onRangeChange"> {
  range: Range;
  children: ReactNode;
}

/** The controls and the legend around a view. */
export function Frame({ range, onRangeChange, children }: FrameProps) {
  const { t } = useTranslation("timeline");
  const move = (date?: string) => onRangeChange({ zoom: range.zoom, date });
  return (
    <Paper withBorder p={{ base: "xs", sm: "md" }}>
      <Stack gap="sm">
        <Group justify="space-between" gap="xs">
          <Group gap={6}>
            <Button variant="default" size="xs" onClick={() => move(undefined)}>
              {t("today")}
            </Button>
            <IconButton icon={IconChevronLeft} label={t("earlier")} onClick={() => move(shift(range, -1))} />
            <IconButton icon={IconChevronRight} label={t("later")} onClick={() => move(shift(range, 1))} />
            <Title order={2} aria-live="polite">
              {titleOf(range)}
            </Title>
            <Text size="xs" c="dimmed" ml={4}>
              {browserTimeZone()}
            </Text>
          </Group>
          <SegmentedControl
            size="xs"
            aria-label={t("zoom")}
            value={range.zoom}
            onChange={(zoom) => onRangeChange({ zoom: zoom as Zoom, date: range.date })}
            data={zooms.map((value) => ({ value, label: t(value) }))}
          />
        </Group>
        <ul className={classes.legend} aria-label={t("legend.title")}>
          {legend.map(([name, kind, fill]) => (
            <li key={name}>
              <span className={classes.mark} data-kind={kind} style={{ "--fill": fill } as CSSProperties} />
              {t(`legend.${name}`)}
            </li>
          ))}
        </ul>
        <Tips>{children}</Tips>
      </Stack>
    </Paper>
  );
}

/** One tooltip for thousands of marks: it shows the label of whichever `data-tip` element is hovered or focused. */
function Tips({ children }: { children: ReactNode }) {
  const [tip, setTip] = useState<{ text: string | null; left: number; top: number }>();

  function show({ target }: SyntheticEvent) {
    const element = target instanceof Element ? target.closest("[data-tip]") : null;
    const box = element?.getBoundingClientRect();
    const left = box ? Math.min(Math.max(box.left + box.width / 2, 160), innerWidth - 160) : 0;
    setTip(element && box ? { text: element.ariaDescription ?? element.ariaLabel, left, top: box.top } : undefined);
  }

  /** A row of marks is one stop of the Tab key; the arrow keys move along it. */
  function step(event: KeyboardEvent) {
    const { target, key } = event;
    if (key === "Escape") setTip(undefined);
    if (!(target instanceof HTMLElement) || !target.matches("[data-tip]")) return;
    const next =
      key === "ArrowRight" ? target.nextElementSibling : key === "ArrowLeft" && target.previousElementSibling;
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

/** A ref for a view that is wider than the screen: it opens at the present. */
export function scrollToNow(scroller: HTMLElement | null) {
  const now = scroller?.querySelector(`.${classes.now}, [aria-current="date"]`);
  if (!scroller || !now) return;
  const offset = now.getBoundingClientRect().left - scroller.getBoundingClientRect().left;
  scroller.scrollLeft += offset - scroller.clientWidth * 0.6;
}
