import { TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { errorUnder } from "@/lib/errors";
import { FormDialog } from "@/ui/FormDialog";
import { monospaceInput } from "@/ui/styles";
import { reschedule } from "./actions";
import type { ScheduleHead } from "./queries";
import { parseQuickTrigger, quickInterval } from "./triggers/quickTrigger";
import { TriggerPreview, usePreview } from "./triggers/TriggerPreview";

const Bounds = graphql(`
  query RescheduleBounds($id: ID!) { schedule(id: $id) { startAt endAt calendar { skipDates holidayCountry jitter } } }
`);

export default function RescheduleDialog({ schedules, onClose }: { schedules: ScheduleHead[]; onClose(): void }) {
  const { t } = useTranslation(["schedules", "editor"]);
  const only = schedules.length === 1 ? schedules[0] : undefined;
  const timeZone = schedules[0]?.timeZone ?? "UTC";
  const [text, setText] = useState(
    only?.trigger.expression ?? (only?.trigger.every ? quickInterval(only.trigger.every) : ""),
  );
  const [pending, setPending] = useState(false);
  const [{ data }] = useQuery({ query: Bounds, variables: { id: only?.id ?? "" }, pause: !only });
  const trigger = parseQuickTrigger(text, timeZone, only?.trigger.anchor);
  const preview = usePreview(text.trim() ? { ...data?.schedule, trigger, timeZone, scheduleId: only?.id } : null);
  const error = errorUnder(preview.errors, "trigger");

  async function save() {
    setPending(true);
    const done = await reschedule(schedules, (schedule) =>
      parseQuickTrigger(text, schedule.timeZone, schedule.trigger.anchor),
    );
    setPending(false);
    if (done) onClose();
  }

  return (
    <FormDialog
      title={only ? t("reschedule.one", { name: only.name }) : t("reschedule.many", { count: schedules.length })}
      onClose={onClose}
      onSubmit={save}
      pending={pending}
      submitDisabled={!text.trim() || Boolean(error) || preview.result?.ticks.length === 0}
    >
      <TextInput
        data-autofocus
        label={t("reschedule.label")}
        description={t("reschedule.help")}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        error={error}
        styles={monospaceInput}
      />
      <TriggerPreview preview={preview} timeZone={timeZone} />
    </FormDialog>
  );
}
