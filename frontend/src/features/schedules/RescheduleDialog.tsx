import { TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { errorUnder } from "@/lib/errors";
import { FormDialog } from "@/ui/FormDialog";
import { reschedule } from "./actions";
import type { ScheduleHead } from "./queries";
import { TriggerPreview, usePreview } from "./triggers/TriggerPreview";
import { parseQuickTrigger } from "./triggers/when";

export default function RescheduleDialog({ schedules, onClose }: { schedules: ScheduleHead[]; onClose(): void }) {
  const { t } = useTranslation(["schedules", "editor"]);
  const only = schedules.length === 1 ? schedules[0] : undefined;
  const timeZone = schedules[0]?.timeZone ?? "UTC";
  const [text, setText] = useState(only?.trigger.expression ?? only?.trigger.every?.toString() ?? "");
  const [pending, setPending] = useState(false);
  const preview = usePreview(text.trim() ? { trigger: parseQuickTrigger(text, timeZone), timeZone } : null);
  const error = errorUnder(preview.errors, "trigger");

  async function save() {
    setPending(true);
    const done = await reschedule(schedules, (schedule) => parseQuickTrigger(text, schedule.timeZone));
    setPending(false);
    if (done) onClose();
  }

  return (
    <FormDialog
      title={only ? t("reschedule.one", { name: only.name }) : t("reschedule.many", { count: schedules.length })}
      onClose={onClose}
      onSubmit={save}
      pending={pending}
      submitDisabled={!text.trim() || Boolean(error)}
    >
      <TextInput
        data-autofocus
        label={t("reschedule.label")}
        description={t("reschedule.help")}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        error={error}
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
      />
      <TriggerPreview preview={preview} timeZone={timeZone} />
    </FormDialog>
  );
}
