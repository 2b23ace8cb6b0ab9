import { Chip, Group, Input, NativeSelect, Select, Stack, TextInput } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { errorUnder, type FieldErrors } from "@/lib/errors";
import { formatInstant } from "@/lib/format";
import { oneOf } from "@/lib/search";
import { zoneOptions } from "@/lib/wallTime";
import { DurationInput } from "@/ui/DurationInput";
import { monospaceInput } from "@/ui/styles";
import { EventFields } from "./EventFields";
import { expressionOf, minuteSteps, modes, type WhenProps } from "./when";

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const DefaultAnchor = graphql(`query DefaultAnchor { installation { intervalAnchor } }`);

const zoneFields = ["timeZone", "trigger.cron.timeZone", "trigger.businessDay.timeZone"];

export function WhenFields({ when, onChange, errors }: Omit<WhenProps, "error"> & { errors: FieldErrors }) {
  const { t } = useTranslation("editor");
  const zoneError = zoneFields.map((field) => errors[field]).find(Boolean);
  const zones = useMemo(() => zoneOptions(when.timeZone), [when.timeZone]);
  const [{ data }] = useQuery({ query: DefaultAnchor });
  return (
    <Stack gap="sm">
      <NativeSelect
        label={t("when.mode")}
        value={when.mode}
        data={modes.map((value) => ({ value, label: t(`mode.${value}`) }))}
        // The custom mode starts with the expression of the mode before it, which shows the user how to write one.
        onChange={({ currentTarget: { value } }) =>
          onChange({
            mode: oneOf(value, modes),
            expression: expressionOf(when) ?? when.expression,
            fromNow: when.fromNow ?? data?.installation.intervalAnchor === "ACTIVATION",
          })
        }
      />
      <ModeFields when={when} onChange={onChange} error={zoneError ? undefined : errorUnder(errors, "trigger")} />
      <Select
        searchable
        selectFirstOptionOnChange
        allowDeselect={false}
        label={t("when.timeZone")}
        data={zones}
        limit={50}
        nothingFoundMessage={t("palette.nothing")}
        value={when.timeZone}
        onFocus={(event) => event.currentTarget.select()}
        onChange={(timeZone) => timeZone && onChange({ timeZone })}
        error={zoneError}
      />
    </Stack>
  );
}

function ModeFields(props: WhenProps) {
  const { t } = useTranslation("editor");
  const { when, onChange, error } = props;
  const time = (
    <TextInput
      type="time"
      label={t("when.time")}
      value={when.time}
      onChange={(event) => onChange({ time: event.currentTarget.value })}
      error={(when.mode !== "weekly" || when.weekdays.length > 0) && error}
    />
  );

  /** A negative number counts from the month's end. */
  function businessDayName(nth: number) {
    if (nth === 1) return t("when.first");
    if (nth === -1) return t("when.last");
    return nth > 0 ? t("when.nth", { nth }) : t("when.nthLast", { nth: -nth });
  }

  switch (when.mode) {
    case "minutes":
      return (
        <>
          <NativeSelect
            label={t("when.step")}
            value={when.minuteStep}
            data={minuteSteps.map((count) => ({ value: String(count), label: t("when.minutes", { count }) }))}
            onChange={(event) => onChange({ minuteStep: Number(event.currentTarget.value) })}
            error={error}
          />
          <NativeSelect
            label={t("when.anchor")}
            value={when.fromNow ? "ACTIVATION" : "CLOCK"}
            data={(["CLOCK", "ACTIVATION"] as const).map((value) => ({ value, label: t(`anchor.${value}`) }))}
            onChange={(event) => onChange({ fromNow: event.currentTarget.value === "ACTIVATION" })}
          />
        </>
      );
    case "hourly":
      return (
        <NativeSelect
          label={t("when.minute")}
          value={when.minute}
          data={range(0, 59).map((minute) => ({ value: String(minute), label: `:${String(minute).padStart(2, "0")}` }))}
          onChange={(event) => onChange({ minute: Number(event.currentTarget.value) })}
          error={error}
        />
      );
    case "daily":
      return time;
    case "weekly":
      return (
        <>
          <Weekdays {...props} />
          {time}
        </>
      );
    case "monthly":
      return (
        <Group grow align="flex-start" gap="sm">
          <NativeSelect
            label={t("when.dayOfMonth")}
            description={Number(when.dayOfMonth) > 28 && t("when.shortMonths")}
            value={when.dayOfMonth}
            data={[...range(1, 31).map(String), { value: "L", label: t("when.lastDay") }]}
            onChange={(event) => onChange({ dayOfMonth: event.currentTarget.value })}
          />
          {time}
        </Group>
      );
    case "businessDay":
      return (
        <>
          <NativeSelect
            label={t("when.businessDay")}
            description={t("when.businessDayHelp")}
            value={when.nth}
            data={[...new Set([1, -1, ...range(2, 20), -2, -3, when.nth])].map((nth) => ({
              value: String(nth),
              label: businessDayName(nth),
            }))}
            onChange={(event) => onChange({ nth: Number(event.currentTarget.value) })}
          />
          {time}
        </>
      );
    case "interval":
      return (
        <>
          <DurationInput
            label={t("when.step")}
            value={when.every}
            onChange={(every) => onChange({ every })}
            error={error}
          />
          <NativeSelect
            label={t("when.anchor")}
            value={when.anchor ?? ""}
            data={[
              { value: "", label: t("anchor.default") },
              { value: "CLOCK", label: t("anchor.CLOCK") },
              { value: "ACTIVATION", label: t("anchor.ACTIVATION") },
              { value: "START", label: t("anchor.START") },
            ]}
            onChange={(event) =>
              onChange({ anchor: oneOf(event.currentTarget.value, ["CLOCK", "ACTIVATION", "START"]) ?? null })
            }
          />
        </>
      );
    case "once":
      return (
        <TextInput
          type="datetime-local"
          max="9999-12-31T23:59"
          label={t("when.at")}
          value={when.at}
          onChange={(event) => onChange({ at: event.currentTarget.value })}
          error={error}
        />
      );
    case "event":
      return <EventFields {...props} />;
    case "custom":
      return (
        <TextInput
          label={t("when.expression")}
          description={t("when.expressionHelp")}
          value={when.expression}
          onChange={(event) => onChange({ expression: event.currentTarget.value })}
          error={error}
          spellCheck={false}
          styles={monospaceInput}
        />
      );
  }
}

function Weekdays({ when, onChange, error }: WhenProps) {
  const { t } = useTranslation("editor");
  // 1 January 2023 was a Sunday.
  const name = (day: number, weekday: "short" | "long") =>
    formatInstant(Date.UTC(2023, 0, 1 + day), { weekday, timeZone: "UTC" });
  return (
    <Input.Wrapper label={t("when.weekdays")} labelElement="div" error={when.weekdays.length === 0 && error}>
      <Chip.Group
        multiple
        value={when.weekdays.map(String)}
        onChange={(days) => onChange({ weekdays: days.map(Number) })}
      >
        <Group gap={4} mb={4} role="group" aria-label={t("when.weekdays")}>
          {[1, 2, 3, 4, 5, 6, 0].map((day) => (
            <Chip
              key={day}
              value={String(day)}
              radius="md"
              aria-label={name(day, "long")}
              styles={{ iconWrapper: { display: "none" }, label: { paddingInline: 10 } }}
            >
              {name(day, "short")}
            </Chip>
          ))}
        </Group>
      </Chip.Group>
    </Input.Wrapper>
  );
}
