import { Alert, Button, Group, Text, TextInput } from "@mantine/core";
import type { CombinedError } from "@urql/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps, SchedulePatch } from "@/features/schedules/editorSection";
import type { StoredSchedule } from "@/features/schedules/stored";
import { errorCode, type FieldErrors, fieldErrors } from "@/lib/errors";
import { sameJson } from "@/lib/json";
import { onlyWatches, targetOf } from "@/screens/targetKinds";
import { EditorFrame } from "@/ui/EditorFrame";
import { ErrorAlert } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { type Draft, inputOf, without } from "./draft";
import { OptionsSection } from "./OptionsSection";
import { PromptField } from "./PromptField";
import { AdvancedFields, advancedFields, FieldsUnderPrompt, hiddenFields, SectionsAfterTiming } from "./sections";
import { TargetFields } from "./TargetFields";
import { TimingSection } from "./TimingSection";
import type { KeptDraft } from "./useKeptDraft";

export type CompleteInput = SchedulePatch & Required<Pick<SchedulePatch, "name" | "trigger" | "target">>;

interface ScheduleEditorProps {
  kept: KeptDraft;
  stored?: StoredSchedule;
  submitLabel: string;
  /** Resolves to the error, if there is one. */
  onSubmit(input: CompleteInput): Promise<CombinedError | undefined>;
  onCancel(): void;
  /** Shown when someone else has saved in the meantime. */
  conflict?: ReactNode;
}

/** Why the last save failed, and the input that it tried. */
interface Refusal {
  errors: FieldErrors;
  error?: CombinedError;
  input: object;
}

/** The errors of the fields that are still as they were refused. An error goes away as soon as its field is changed. */
function remainingErrors(refusal: Refusal, input: object): FieldErrors {
  const remaining: FieldErrors = {};
  for (const [path, message] of Object.entries(refusal.errors)) {
    const [field = ""] = path.split(".");
    if (sameJson(Reflect.get(input, field), Reflect.get(refusal.input, field))) remaining[path] = message;
  }
  return remaining;
}

function promptOf({ targetKind, targets }: Draft) {
  return onlyWatches(targetKind, targets[targetKind]) ? "none" : (targetOf(targetKind)?.prompt ?? "optional");
}

/** The input of a draft, without what does not apply to its kind of target. */
export function applicableInput(draft: Draft) {
  const prompted = promptOf(draft) !== "none";
  return without(inputOf({ ...draft, prompt: prompted ? draft.prompt : "" }), hiddenFields(draft.targetKind));
}

export function ScheduleEditor({ kept, stored, submitLabel, onSubmit, onCancel, conflict }: ScheduleEditorProps) {
  const { t } = useTranslation(["editor", "schedules"]);
  const { draft } = kept;
  const scheduleId = stored?.id;
  const [refusal, setRefusal] = useState<Refusal>();
  const input = applicableInput(draft);
  const prompt = promptOf(draft);

  const errors = refusal ? remainingErrors(refusal, input) : {};
  const allFixed = refusal && Object.keys(refusal.errors).length > 0 && Object.keys(errors).length === 0;

  async function submit() {
    const { name, trigger, target } = input;
    const missing: FieldErrors = {};
    if (!name) missing.name = t("required");
    if (!target) missing.target = t("target.missing");
    if (prompt === "required" && !draft.prompt.trim()) missing.prompt = t("required");
    if (!trigger) missing.trigger = t("required");
    const endsInPast = input.endAt && Date.parse(input.endAt) < Date.now();
    if (endsInPast && draft.endAt !== kept.base.endAt) missing.endAt = t("bounds.past");
    if (!trigger || !target || Object.keys(missing).length > 0) {
      setRefusal({ errors: missing, input });
      return;
    }

    const error = await onSubmit({ ...input, trigger, target });
    setRefusal(error && { errors: fieldErrors(error), error, input });
  }

  const fields = { draft, errors, onChange: kept.update };
  const sectionProps: EditorSectionProps = {
    stored,
    targetKind: draft.targetKind,
    input: { ...input, trigger: input.trigger ?? placeholderTrigger },
    onChange: kept.update,
    errors,
  };

  return (
    <EditorFrame
      onSave={submit}
      onCancel={onCancel}
      saveLabel={submitLabel}
      onTouch={kept.touch}
      notice={
        refusal?.error &&
        !allFixed &&
        (conflict && errorCode(refusal.error) === "CONFLICT" ? conflict : <ErrorAlert error={refusal.error} />)
      }
    >
      {kept.restored && (
        <Alert role="status" py="xs">
          <Group justify="space-between" gap="xs">
            <Text size="sm">{t("draft.restored")}</Text>
            <Button size="compact-sm" variant="default" onClick={() => kept.reset()}>
              {t("draft.discard")}
            </Button>
          </Group>
        </Alert>
      )}
      <Section title={t("what")}>
        <TextInput
          label={t("name")}
          placeholder={t("nameHint")}
          value={draft.name}
          onChange={(event) => fields.onChange({ name: event.currentTarget.value })}
          error={errors.name}
        />
        <TargetFields draft={draft} errors={errors} scheduleId={scheduleId} update={kept.update} />
        {prompt !== "none" && <PromptField {...fields} optional={prompt === "optional"} />}
        <FieldsUnderPrompt {...sectionProps} />
      </Section>
      <TimingSection {...fields} scheduleId={scheduleId} />
      <SectionsAfterTiming {...sectionProps} />
      <OptionsSection {...fields} sectionFields={advancedFields}>
        <AdvancedFields {...sectionProps} />
      </OptionsSection>
    </EditorFrame>
  );
}

/** What sections are shown while the trigger is being typed. */
const placeholderTrigger = { cron: { expression: "0 9 * * *", timeZone: "UTC" } };
