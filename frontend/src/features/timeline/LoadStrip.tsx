import { useThrottledCallback } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleChanged } from "@/api/changes";
import { refresh } from "@/api/client";
import { graphql, type Schema } from "@/api/graphql";
import { useLive } from "@/api/live";
import { formatNumber } from "@/lib/format";
import { NameCell } from "@/ui/DataTable";
import { spanOf } from "./marks";
import { type Range, scale, windowOf } from "./range";
import classes from "./Timeline.module.css";

const Load = graphql(`
  query TimelineLoad($window: TimelineWindowInput!, $filter: ScheduleFilter) {
    timelineLoad(window: $window, filter: $filter) { estimated slots { start end schedules } }
  }
`);

/** From this many, a slot with twice the usual load is shown as a collision. */
const crowd = 5;

/** A bar for each slot: how many schedules are due in it. */
export function LoadStrip({ range, filter }: { range: Range; filter: Schema<"ScheduleFilter"> }) {
  const { t } = useTranslation("timeline");
  const [{ data, error }] = useQuery({ query: Load, variables: { window: windowOf(range), filter } });
  // The query reads every schedule's trigger, and every run changes its schedule, so it is asked again only rarely.
  useLive(
    ScheduleChanged,
    {},
    useThrottledCallback(() => refresh(Load), 20_000),
  );
  const slots = data?.timelineLoad.slots ?? [];
  const counts = slots.map((slot) => slot.schedules).sort((a, b) => a - b);
  const peak = counts.at(-1) ?? 0;
  const median = counts[Math.floor(counts.length / 2)] ?? 0;
  const at = scale(slots[0]?.start ?? "", slots.at(-1)?.end ?? "");
  const busiest = slots.find((slot) => slot.schedules === peak);
  const detail = t(data?.timelineLoad.estimated ? "peakEstimated" : "peak", { number: formatNumber(peak) });

  return (
    <div className={classes.row} data-load>
      <div className={classes.name}>
        <NameCell name={t("load")} detail={data ? detail : t(error ? "loadFailed" : "loading")} />
      </div>
      <fieldset className={classes.track} aria-label={t("load")}>
        {slots
          .filter((slot) => slot.schedules > 0)
          .map((slot) => (
            <span
              key={slot.start}
              role="img"
              data-tip
              tabIndex={slot === busiest ? 0 : -1}
              aria-label={`${t("due", { count: slot.schedules, number: formatNumber(slot.schedules) })} · ${spanOf(slot.start, slot.end)}`}
              className={classes.bar}
              data-crowded={(slot.schedules >= crowd && slot.schedules >= 2 * median) || undefined}
              style={{
                left: `${at(slot.start)}%`,
                width: `${at(slot.end) - at(slot.start)}%`,
                height: `${(slot.schedules / Math.max(peak, crowd)) * 88}%`,
              }}
            />
          ))}
      </fieldset>
    </div>
  );
}
