import { Paper, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type VariablesOf } from "@/api/graphql";
import { fieldErrors } from "@/lib/errors";
import { browserTimeZone, formatDate, formatInstant } from "@/lib/format";
import classes from "./triggers.module.css";

const Preview = graphql(`
  query PreviewTrigger($trigger: TriggerInput!, $timeZone: String, $calendar: CalendarInput, $startAt: Time, $endAt: Time, $scheduleId: ID, $count: Int, $language: String) {
    previewTrigger(trigger: $trigger, timeZone: $timeZone, calendar: $calendar, startAt: $startAt, endAt: $endAt, scheduleId: $scheduleId, count: $count, language: $language) {
      description
      ticks
    }
  }
`);

type Timing = Omit<VariablesOf<typeof Preview>, "language">;

/** Asks the code that fires a trigger what it would do, as the user types. Null is a trigger that is not complete. */
export function usePreview(timing: Timing | null) {
  const { i18n } = useTranslation();
  const typed = JSON.stringify(timing);
  const [settled] = useDebouncedValue(typed, 200);
  const asked: Timing | null = JSON.parse(settled);
  const [{ data, error, fetching }] = useQuery({
    query: Preview,
    variables: { trigger: { once: "" }, ...asked, language: i18n.language },
    pause: !asked,
  });
  const current = timing !== null && typed === settled && !fetching;
  return {
    result: timing && !error ? data?.previewTrigger : undefined,
    errors: current ? fieldErrors(error) : {},
    onEvent: timing !== null && "event" in timing.trigger,
  };
}

export function TriggerPreview({
  preview: { result, onEvent },
  timeZone,
}: {
  preview: ReturnType<typeof usePreview>;
  timeZone: string;
}) {
  const { t } = useTranslation("editor");
  const ticks = result?.ticks ?? [];
  const second = ticks.some((tick) => new Date(tick).getSeconds() !== 0) ? "2-digit" : undefined;
  const clock = { hour: "2-digit", minute: "2-digit", second, hourCycle: "h23" } as const;
  const withoutTicks = t(onEvent ? "preview.onEvent" : "preview.none");
  // Where the browser's clock differs from the schedule's, each tick also shows in the user's own time.
  const elsewhere = ticks.some((tick) => formatInstant(tick, { ...clock, timeZone }) !== formatInstant(tick, clock));

  return (
    <Paper component="section" aria-label={t("preview.label")} className={classes.preview}>
      <Text size="sm" fw={result ? 600 : undefined} c={result ? undefined : "dimmed"} aria-live="polite">
        {result?.description ?? t("preview.incomplete")}
      </Text>
      {result && (
        <Text size="xs" c="dimmed" mt="xs">
          {ticks.length > 0 ? t("preview.next") : withoutTicks}
        </Text>
      )}
      {ticks.length > 0 && (
        <ol className={classes.ticks}>
          {ticks.map((tick) => (
            <li key={tick}>
              <span>
                {formatInstant(tick, { weekday: "short", year: "numeric", month: "short", day: "numeric", timeZone })}
              </span>{" "}
              <time dateTime={tick}>{formatInstant(tick, { ...clock, timeZone })}</time>
              {elsewhere && (
                <Text span size="xs" c="dimmed">
                  {" "}
                  (
                  {formatInstant(tick, {
                    ...clock,
                    weekday: formatDate(tick, timeZone) === formatDate(tick) ? undefined : "short",
                  })}
                  )
                </Text>
              )}
            </li>
          ))}
        </ol>
      )}
      {elsewhere && (
        <Text size="xs" c="dimmed" mt={4}>
          {t("preview.yourTime", { timeZone: browserTimeZone() })}
        </Text>
      )}
    </Paper>
  );
}
