import { Button, Group, Text, UnstyledButton } from "@mantine/core";
import { IconTimeline } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { day, formatInstant, formatNumber, minute } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { usePages } from "@/lib/usePages";
import { NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { QueryState } from "@/ui/QueryState";
import { Frame, scrollToNow } from "./Frame";
import { LoadStrip } from "./LoadStrip";
import { fillOf, labelOf, MarkFields } from "./marks";
import { gridLines, scale, windowOf } from "./range";
import classes from "./Timeline.module.css";
import type { SchedulerViewProps, Zoom } from "./types";
import { useTimeline } from "./useTimeline";

const pageSize = 25;

const Gantt = graphql(
  `query TimelineGantt($window: TimelineWindowInput!, $filter: ScheduleFilter, $order: ScheduleOrder, $first: Int, $after: Cursor, $language: String) {
    timelineGantt(window: $window, filter: $filter, order: $order, first: $first, after: $after) {
      start end totalCount
      pageInfo { hasNextPage endCursor }
      rows {
        schedule { id name state summary(language: $language) }
        marks { ...MarkFields }
      }
    }
  }`,
  [MarkFields],
);

export default function GanttView(props: SchedulerViewProps) {
  const { t, i18n } = useTranslation("timeline");
  const { filter, order } = props;
  const { range, open } = useTimeline(props, "day", Gantt);
  const pages = usePages(JSON.stringify([filter, order]));
  const query = useQuery({
    query: Gantt,
    variables: {
      window: windowOf(range),
      filter,
      order,
      first: pageSize,
      after: pages.after,
      language: i18n.language,
    },
  });

  return (
    <Frame range={range} onRangeChange={props.onRangeChange}>
      <QueryState query={query}>
        {({ timelineGantt: { start, end, rows, pageInfo, totalCount } }) => {
          if (totalCount === 0)
            return <EmptyState plain icon={IconTimeline} title={t("empty")} description={t("emptyHint")} />;
          const at = scale(start, end);
          const first = pages.index * pageSize;
          return (
            <>
              <div className={classes.scroller} ref={scrollToNow}>
                <div className={classes.gantt}>
                  <Axis start={start} end={end} />
                  <LoadStrip range={range} filter={filter} />
                  {rows.map(({ schedule: { id, name, state, summary }, marks }) => {
                    // The Tab key stops at one mark of each row.
                    const tabStop = marks.find(({ kind }) => kind === "NEXT") ?? marks.at(-1);
                    return (
                      <div key={id} className={classes.row}>
                        <UnstyledButton className={classes.name} onClick={() => props.onOpenSchedule(id)}>
                          <NameCell
                            name={name}
                            lines={1}
                            detail={state === "ACTIVE" ? summary : `${t(`status.${state}`)} · ${summary}`}
                          />
                        </UnstyledButton>
                        <fieldset className={classes.track} aria-label={name}>
                          {marks.map((mark) => (
                            <button
                              key={`${mark.kind} ${mark.status} ${mark.start}`}
                              type="button"
                              data-tip
                              tabIndex={mark === tabStop ? 0 : -1}
                              aria-label={labelOf(name, mark)}
                              className={classes.mark}
                              data-kind={mark.kind}
                              data-many={mark.count > 1 || mark.atLeast || undefined}
                              style={{
                                ...fillOf(mark),
                                left: `${at(mark.start)}%`,
                                width: `${at(mark.end) - at(mark.start)}%`,
                              }}
                              onClick={() => open(id, mark)}
                            />
                          ))}
                        </fieldset>
                      </div>
                    );
                  })}
                </div>
              </div>
              {(totalCount > pageSize || first > 0) && (
                <Group justify="flex-end" gap="xs">
                  <Text size="xs" c="dimmed">
                    {t("page", {
                      from: formatNumber(first + 1),
                      to: formatNumber(first + rows.length),
                      total: formatNumber(totalCount),
                    })}
                  </Text>
                  <Button variant="default" size="xs" disabled={first === 0} onClick={pages.previous}>
                    {t("previousPage")}
                  </Button>
                  <Button
                    variant="default"
                    size="xs"
                    disabled={!pageInfo.hasNextPage || pageInfo.endCursor === pages.after}
                    onClick={() => pageInfo.endCursor && pages.next(pageInfo.endCursor)}
                  >
                    {t("nextPage")}
                  </Button>
                </Group>
              )}
            </>
          );
        }}
      </QueryState>
    </Frame>
  );
}

const labels: Record<Zoom, (at: number) => string> = {
  day: (at) => String(new Date(at).getHours()).padStart(2, "0"),
  week: (at) => formatInstant(at, { weekday: "short", day: "numeric" }),
  month: (at) => String(new Date(at).getDate()),
};

function zoomOf(span: number): Zoom {
  if (span < 2 * day) return "day";
  return span < 8 * day ? "week" : "month";
}

/** The labelled lines behind all rows, and the line of the present moment. */
function Axis({ start, end }: { start: string; end: string }) {
  const now = useNow((time) => time - (time % (minute / 4)));
  const from = Date.parse(start);
  const to = Date.parse(end);
  // The zoom is taken from the data, because the URL already has the next one while that loads.
  const zoom = zoomOf(to - from);
  const at = scale(start, end);
  return (
    <div className={classes.axis} data-testid="axis" aria-hidden>
      {gridLines(zoom, from, to).map((line) => (
        <span key={line} style={{ left: `${at(line)}%` }}>
          {labels[zoom](line)}
        </span>
      ))}
      {now >= from && now < to && <i className={classes.now} style={{ left: `${at(now)}%` }} />}
    </div>
  );
}
