import { Text, UnstyledButton, VisuallyHidden } from "@mantine/core";
import { IconCalendar } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { formatDate, formatInstant, formatNumber, hour } from "@/lib/format";
import { EmptyState } from "@/ui/EmptyState";
import { QueryState } from "@/ui/QueryState";
import { Frame, scrollToNow } from "./Frame";
import { LoadStrip } from "./LoadStrip";
import type { Mark } from "./marks";
import { fillOf, labelOf, MarkFields, meaningOf } from "./marks";
import { clock, dateOf, weekday, windowOf } from "./range";
import classes from "./Timeline.module.css";
import type { SchedulerViewProps } from "./types";
import { useTimeline } from "./useTimeline";

const Calendar = graphql(
  `query TimelineCalendar($window: TimelineWindowInput!, $filter: ScheduleFilter) {
    timelineCalendar(window: $window, filter: $filter) {
      shownCount totalCount
      cells {
        start end more
        entries { scheduleId scheduleName mark { ...MarkFields } }
      }
    }
  }`,
  [MarkFields],
);

type Cell = ResultOf<typeof Calendar>["timelineCalendar"]["cells"][number];

interface GridProps {
  cells: Cell[];
  today: string;
  entries(cell: Cell): ReactNode;
  onOpenDay(date: string): void;
}

export default function CalendarView(props: SchedulerViewProps) {
  const { t } = useTranslation("timeline");
  const { range, today, open } = useTimeline(props, "month", Calendar);
  const query = useQuery({ query: Calendar, variables: { window: windowOf(range), filter: props.filter } });
  const openDay = (date: string) => props.onRangeChange({ zoom: "day", date });

  const entries = ({ start, entries, more }: Cell) => (
    <div className={classes.entries}>
      {entries.map(({ scheduleId, scheduleName, mark }, index) => (
        <UnstyledButton
          key={`${scheduleId} ${mark.kind} ${mark.status} ${mark.start}`}
          data-tip
          tabIndex={index === 0 ? 0 : -1}
          aria-description={labelOf(scheduleName, mark)}
          className={classes.entry}
          onClick={() => open(scheduleId, mark)}
        >
          <span className={classes.mark} data-kind={mark.kind} style={fillOf(mark)} />
          <Text span inherit c="dimmed">
            {shortLabelOf(mark)}
          </Text>{" "}
          <Text span inherit truncate>
            {scheduleName}
          </Text>
          <VisuallyHidden>{meaningOf(mark)}</VisuallyHidden>
        </UnstyledButton>
      ))}
      {more > 0 && (
        <UnstyledButton className={classes.entry} c="dimmed" onClick={() => openDay(dateOf(start))}>
          {t("more", { number: formatNumber(more) })}
        </UnstyledButton>
      )}
    </div>
  );

  return (
    <Frame range={range} onRangeChange={props.onRangeChange}>
      <QueryState query={query}>
        {({ timelineCalendar: { cells, shownCount, totalCount } }) => {
          if (totalCount === 0)
            return <EmptyState plain icon={IconCalendar} title={t("empty")} description={t("emptyHint")} />;
          const Grid = cells.some(({ start, end }) => Date.parse(end) - Date.parse(start) > 2 * hour) ? Days : Hours;
          return (
            <>
              {shownCount < totalCount && (
                <Text size="sm" c="orange">
                  {t("partial", { shown: formatNumber(shownCount), total: formatNumber(totalCount) })}
                </Text>
              )}
              <LoadStrip range={range} filter={props.filter} />
              <div className={classes.scroller} ref={scrollToNow}>
                <Grid cells={cells} today={today} entries={entries} onOpenDay={openDay} />
              </div>
            </>
          );
        }}
      </QueryState>
    </Frame>
  );
}

/** A month: a row for each week. */
function Days({ cells, today, entries, onOpenDay }: GridProps) {
  const { t } = useTranslation("timeline");
  // The number of empty cells before the first of the month.
  const lead = weekday(cells[0]?.start ?? today);
  const weekdays = [0, 1, 2, 3, 4, 5, 6];
  const weeks = Array.from({ length: Math.ceil((lead + cells.length) / 7) }, (_, week) => week);
  return (
    <table className={classes.calendar} data-zoom="month" aria-label={t("calendar")}>
      <thead>
        <tr>
          {weekdays.map((day) => (
            <th key={day} scope="col">
              {formatInstant(cells[7 - lead + day]?.start ?? today, { weekday: "short" })}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {weeks.map((week) => (
          <tr key={week}>
            {weekdays.map((day) => {
              const cell = cells[week * 7 + day - lead];
              if (!cell) return <td key={day} data-outside />;
              const date = dateOf(cell.start);
              return (
                <td key={day}>
                  <UnstyledButton
                    className={classes.date}
                    aria-label={formatDate(cell.start)}
                    aria-current={date === today && "date"}
                    onClick={() => onOpenDay(date)}
                  >
                    {new Date(cell.start).getDate()}
                  </UnstyledButton>
                  {entries(cell)}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A day or a week: a row for each hour of the wall clock. An hour that the clock skips or repeats says so. */
function Hours({ cells, today, entries, onOpenDay }: GridProps) {
  const { t } = useTranslation("timeline");
  const days = [...Map.groupBy(cells, (cell) => dateOf(cell.start))];
  const hours = Array.from({ length: 24 }, (_, index) => index);
  return (
    <table className={classes.calendar} data-zoom={days.length > 1 ? "week" : "day"} aria-label={t("calendar")}>
      <thead>
        <tr>
          <td className={classes.hour} />
          {days.map(([date, [first]]) => (
            <th key={date} scope="col">
              <UnstyledButton
                className={classes.date}
                aria-current={date === today && "date"}
                onClick={() => onOpenDay(date)}
              >
                {formatInstant(first?.start ?? date, { weekday: "short", day: "numeric" })}
              </UnstyledButton>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {hours.map((wallHour) => (
          <tr key={wallHour}>
            <th scope="row" className={classes.hour}>
              {String(wallHour).padStart(2, "0")}:00
            </th>
            {days.map(([date, ofDay]) => {
              const passes = ofDay.filter((cell) => new Date(cell.start).getHours() === wallHour);
              return (
                <td key={date} data-outside={passes.length === 0 || undefined}>
                  {passes.length === 0 && (
                    <Text fz={11} c="dimmed">
                      {t("hourSkipped")}
                    </Text>
                  )}
                  {passes.map((cell, pass) => (
                    <div key={cell.start}>
                      {pass > 0 && (
                        <Text className={classes.again} fz={11} c="dimmed">
                          {t("hourAgain")}
                        </Text>
                      )}
                      {entries(cell)}
                    </div>
                  ))}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The time of a single run, or else how many there are. */
function shortLabelOf(mark: Mark): string {
  if (mark.atLeast) return "…";
  return mark.count > 1 ? `${formatNumber(mark.count)}×` : clock(mark.start);
}
