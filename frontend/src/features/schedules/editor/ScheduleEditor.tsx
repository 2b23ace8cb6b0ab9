import { Alert, Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import type { CombinedError } from "@urql/core";
import { type ReactNode, type SubmitEvent, useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { targetOf } from "@/features/targets/kinds";
import { errorCode, type FieldErrors, fieldErrors } from "@/lib/errors";
import { ErrorAlert } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { type Draft, inputOf, mergePatch, withEventDefaults, without } from "./draft";
import classes from "./editor.module.css";
import { OptionsSection } from "./OptionsSection";
import { PromptField } from "./PromptField";
import { AdvancedFields, advancedFields, FieldsUnderPrompt, hiddenFields, SectionsAfterTiming } from "./sections";
import { TargetFields } from "./TargetFields";
import { TimingSection } from "./TimingSection";
import type { EditorSectionProps, SchedulePatch } from "./types";
import type { KeptDraft } from "./useKeptDraft";

export type CompleteInput = SchedulePatch & Required<Pick<SchedulePatch, "name" | "trigger" | "target">>;

interface ScheduleEditorProps {
  kept: KeptDraft;
  scheduleId?: string;
  submitLabel: string;
  /** Resolves to the error, if there is one. */
  onSubmit(input: CompleteInput): Promise<CombinedError | undefined>;
  onCancel(): void;
  /** Shown when someone else has saved in the meantime. */
  conflict?: ReactNode;
}

/** The input of a draft, without what does not apply to its kind of target. */
export function applicableInput(draft: Draft) {
  const prompted = targetOf(draft.targetKind)?.prompt !== "none";
  return inputOf({
    ...draft,
    prompt: prompted ? draft.prompt : "",
    extra: without(draft.extra, hiddenFields(draft.targetKind)),
  });
}

export function ScheduleEditor({ kept, scheduleId, submitLabel, onSubmit, onCancel, conflict }: ScheduleEditorProps) {
  const { t } = useTranslation(["editor", "schedules"]);
  const { draft } = kept;
  const form = useRef<HTMLFormElement>(null);
  const [pending, setPending] = useState(false);
  const [refusal, setRefusal] = useState<{ errors: FieldErrors; error?: CombinedError; input: object }>();
  const input = applicableInput(draft);
  const prompt = targetOf(draft.targetKind)?.prompt ?? "optional";

  // An error goes away as soon as its field is changed.
  const unchanged = (field: string) =>
    JSON.stringify(Reflect.get(input, field)) === JSON.stringify(Reflect.get(refusal?.input ?? {}, field));
  const errors = Object.fromEntries(
    Object.entries(refusal?.errors ?? {}).filter(([path]) => unchanged(path.split(".")[0] ?? "")),
  );
  const answered = refusal && Object.keys(refusal.errors).length > 0 && Object.keys(errors).length === 0;

  useEffect(() => {
    if (refusal) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [refusal]);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    // A section's own dialog may hold a form too, and React sends its events up through the portal.
    if (event.target !== event.currentTarget) return;
    const { name, trigger, target } = input;
    const missing = {
      ...(!name && { name: t("required") }),
      ...(!target && { target: t("target.missing") }),
      ...(prompt === "required" && !draft.prompt.trim() && { prompt: t("required") }),
      ...(!trigger && { trigger: t("required") }),
    };
    if (!trigger || !target || Object.keys(missing).length > 0) return setRefusal({ errors: missing, input });
    setPending(true);
    const error = await onSubmit({ ...input, trigger, target });
    setPending(false);
    setRefusal(error && { errors: fieldErrors(error), error, input });
  }

  const fields = {
    draft,
    errors,
    onChange: (patch: Partial<Draft>) => kept.update((old) => withEventDefaults(old, patch)),
  };
  const sectionProps: EditorSectionProps = {
    scheduleId,
    targetKind: draft.targetKind,
    input: { ...input, trigger: input.trigger ?? placeholderTrigger },
    value: draft.extra,
    onChange: (patch) => kept.update(({ extra }) => ({ extra: mergePatch(extra, patch) })),
    errors,
  };

  return (
    <form ref={form} noValidate onSubmit={submit} onKeyUp={kept.touch} onPointerUp={kept.touch} onChange={kept.touch}>
      <Stack gap="md">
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
        <Paper withBorder shadow="md" p="sm" className={classes.footer}>
          <Stack gap="xs">
            {refusal?.error &&
              !answered &&
              (conflict && errorCode(refusal.error) === "CONFLICT" ? conflict : <ErrorAlert error={refusal.error} />)}
            <Group justify="flex-end" gap="xs">
              <Button variant="subtle" color="gray" onClick={onCancel}>
                {t("cancel")}
              </Button>
              <Button type="submit" loading={pending}>
                {submitLabel}
              </Button>
            </Group>
          </Stack>
        </Paper>
      </Stack>
    </form>
  );
}

/** What sections are shown while the trigger is being typed. */
const placeholderTrigger = { cron: { expression: "0 9 * * *", timeZone: "UTC" } };
