import { Button, Group, NativeSelect, Pill, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { TriggerPreview, usePreview } from "@/features/schedules/triggers/TriggerPreview";
import { WhenFields } from "@/features/schedules/triggers/WhenFields";
import { errorUnder, type FieldErrors } from "@/lib/errors";
import { formatCountry, formatDate, locale } from "@/lib/format";
import { Disclosure } from "@/ui/Disclosure";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import { Section } from "@/ui/Section";
import { WallTimeField } from "@/ui/WallTimeField";
import { type DraftProps, inputOf } from "./draft";

const HolidayCountries = graphql(`query HolidayCountries { holidayCountries }`);

type FieldsProps = DraftProps & { errors: FieldErrors };

export function TimingSection({
  draft,
  onChange,
  errors: saveErrors,
  scheduleId,
}: FieldsProps & { scheduleId?: string }) {
  const { t } = useTranslation("editor");
  const { trigger, timeZone, calendar, startAt, endAt, maxRuns } = inputOf(draft);
  const preview = usePreview(
    trigger ? { trigger, timeZone, calendar, startAt, endAt, scheduleId, count: Math.min(5, maxRuns || 5) } : null,
  );
  const errors = { ...preview.errors, ...saveErrors };
  const bounded = Boolean(
    startAt || endAt || maxRuns || calendar?.skipDates?.length || calendar?.holidayCountry || calendar?.jitter,
  );

  return (
    <Section title={t("when.title")}>
      <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
        <WhenFields
          when={draft.when}
          onChange={(patch) => onChange({ when: { ...draft.when, ...patch } })}
          errors={errors}
        />
        <TriggerPreview preview={preview} timeZone={timeZone} />
      </SimpleGrid>
      <Disclosure
        title={t("bounds.title")}
        hint={t("bounds.hint")}
        defaultOpen={bounded}
        reveal={["startAt", "endAt", "maxRuns", "calendar"].some((path) => errorUnder(errors, path))}
      >
        <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg" verticalSpacing="sm">
          <WallTimeField
            label={t("bounds.startAt")}
            value={draft.startAt}
            onChange={(startAt) => onChange({ startAt })}
            error={errors.startAt}
          />
          <WallTimeField
            label={t("bounds.endAt")}
            value={draft.endAt}
            onChange={(endAt) => onChange({ endAt })}
            error={errors.endAt}
          />
          <HolidayField draft={draft} onChange={onChange} errors={errors} />
          <SkipDatesField draft={draft} onChange={onChange} errors={errors} />
          <NumberField
            label={t("bounds.maxRuns")}
            placeholder={t("bounds.noLimit")}
            min={1}
            whole
            value={draft.maxRuns || ""}
            onChange={(count) => onChange({ maxRuns: Number(count) })}
            error={errors.maxRuns}
          />
          <DurationInput
            label={t("bounds.jitter")}
            description={t("bounds.jitterHelp")}
            placeholder={t("none")}
            value={calendar?.jitter || null}
            onChange={(jitter) => onChange({ calendar: { jitter: jitter ?? 0 } })}
            error={errors["calendar.jitter"]}
          />
        </SimpleGrid>
      </Disclosure>
    </Section>
  );
}

function HolidayField({ draft, onChange, errors }: FieldsProps) {
  const { t } = useTranslation("editor");
  const [{ data }] = useQuery({ query: HolidayCountries });
  const countries = (data?.holidayCountries ?? [])
    .map((value) => ({ value, label: formatCountry(value) }))
    .sort((a, b) => a.label.localeCompare(b.label, locale()));
  return (
    <NativeSelect
      label={t("bounds.holidays")}
      value={draft.calendar?.holidayCountry ?? ""}
      data={[{ value: "", label: t("none") }, ...countries]}
      onChange={(event) => onChange({ calendar: { holidayCountry: event.currentTarget.value || null } })}
      error={errors["calendar.holidayCountry"]}
    />
  );
}

function SkipDatesField({ draft, onChange, errors }: FieldsProps) {
  const skipDates = draft.calendar?.skipDates ?? [];
  const { t } = useTranslation("editor");
  const [date, setDate] = useState("");

  function add() {
    if (!date) return;
    onChange({ calendar: { skipDates: [...new Set([...skipDates, date])].sort() } });
    setDate("");
  }

  return (
    <Stack gap={6}>
      <TextInput
        type="date"
        max="9999-12-31"
        label={t("bounds.skipDates")}
        value={date}
        onChange={(event) => setDate(event.currentTarget.value)}
        // A date that was typed but not added would otherwise be lost on saving.
        onBlur={add}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          add();
        }}
        error={errorUnder(errors, "calendar.skipDates")}
        inputContainer={(input) => (
          <Group gap={6} wrap="nowrap" align="flex-start" grow preventGrowOverflow={false}>
            {input}
            <Button variant="default" flex="none" onClick={add}>
              {t("add")}
            </Button>
          </Group>
        )}
      />
      <Group gap={4}>
        {skipDates.map((skipped) => (
          <Pill
            key={skipped}
            withRemoveButton
            removeButtonProps={{
              "aria-label": t("bounds.unskip", { date: formatDate(skipped, "UTC") }),
              "aria-hidden": false,
              tabIndex: 0,
            }}
            onRemove={() => onChange({ calendar: { skipDates: skipDates.filter((other) => other !== skipped) } })}
          >
            {formatDate(skipped, "UTC")}
          </Pill>
        ))}
      </Group>
    </Stack>
  );
}
