import { Button, Group, Paper, SegmentedControl, Stack, Text, Title } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import type { CSSProperties, ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { browserTimeZone } from "@/lib/format";
import { IconButton } from "@/ui/IconButton";
import { statusFill } from "@/ui/StatusBadge";
import { type Range, shift, titleOf } from "./range";
import classes from "./Timeline.module.css";
import { Tips } from "./Tips";
import type { SchedulerViewProps, Zoom } from "./types";

const zooms: Zoom[] = ["day", "week", "month"];
const accent = "var(--mantine-color-anchor)";
const legend = [
  { name: "PAST", kind: "PAST", fill: statusFill("COMPLETED") },
  { name: "FAILED", kind: "PAST", fill: statusFill("FAILED") },
  { name: "RUNS", kind: "RUNS", fill: statusFill("COMPLETED") },
  { name: "RUNNING", kind: "RUNNING", fill: statusFill("RUNNING") },
  { name: "DUE", kind: "DUE", fill: statusFill("PENDING") },
  { name: "NEXT", kind: "NEXT", fill: accent },
  { name: "FUTURE", kind: "FUTURE", fill: accent },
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
          {legend.map(({ name, kind, fill }) => (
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

/** A ref for a view that is wider than the screen: it opens at the present. */
export function scrollToNow(scroller: HTMLElement | null) {
  const now = scroller?.querySelector(`.${classes.now}, [aria-current="date"]`);
  if (!scroller || !now) return;
  const offset = now.getBoundingClientRect().left - scroller.getBoundingClientRect().left;
  scroller.scrollLeft += offset - scroller.clientWidth * 0.6;
}
