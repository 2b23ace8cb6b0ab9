import { Checkbox, Divider, Group, MultiSelect, Select, SimpleGrid, Stack, TextInput, Title } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { DurationInput } from "@/ui/DurationInput";
import { IconButton } from "@/ui/IconButton";
import { NumberField } from "@/ui/NumberField";
import { ActionFields } from "./ActionFields";
import { BranchFields } from "./BranchFields";
import { moveStep } from "./rewire";
import { candidatesFor, needsOf, outputOf, renameInTemplate, renameStep } from "./steps";
import { type Trial, trialOf, variablesOf } from "./trial";
import { type FlowForm, kindOf, type Step } from "./values";

interface StepFormProps {
  form: FlowForm;
  index: number;
  step: Step;
  /** The last try, whose fields are offered. */
  trial?: Trial;
  onRemove(): void;
}

/** The settings of one step: its key, what it does, and when. */
export function StepForm({ form, index, step, trial, onRemove }: StepFormProps) {
  const { t } = useTranslation("flows");
  const { steps, result } = form.values;
  const path = `steps.${index}`;
  const [typedKey = step.key, setTypedKey] = useState<string>();
  const candidates = candidatesFor(step, steps);
  const conditions = candidates.filter((other) => other.action.condition);
  const loops = steps.filter((other) => other.action.forEach);
  const canFail = !step.action.condition && !step.action.forEach && !step.action.approval;
  const variables = [
    ...candidates
      .filter((other) => !other.action.condition && !other.action.approval)
      .flatMap((other) => variablesOf(other, trial)),
    ...(step.inside ? ["item", ...(trialOf(step.inside, trial)?.fields ?? []), "index"] : []),
    "date",
    "yesterday",
    "prompt",
    "last_result",
  ];
  const keyProblem = (key: string) => {
    if (!/^[a-z]\w{0,39}$/.test(key)) return t("keyInvalid");
    return steps.some((other) => other !== step && other.key === key) ? t("keyTaken") : undefined;
  };

  function rename(typed: string) {
    const key = typed.toLowerCase().replace(/[ -]/g, "_");
    setTypedKey(key);
    if (keyProblem(key)) return;
    form.clearFieldError(`${path}.key`);
    form.setFieldValue("steps", renameStep(steps, step.key, key));
    form.setFieldValue("result", renameInTemplate(result, step.key, key));
  }

  return (
    <Stack gap="sm">
      <Group justify="space-between">
        <Title order={3}>{t(`kind.${kindOf(step)}`)}</Title>
        <IconButton icon={IconTrash} label={t("removeStep")} onClick={onRemove} />
      </Group>
      <TextInput
        label={t("key")}
        description={t("keyHint", { variable: `{{${outputOf(step)}}}` })}
        value={typedKey}
        onChange={(event) => rename(event.currentTarget.value)}
        onBlur={() => setTypedKey(undefined)}
        error={keyProblem(typedKey) ?? form.errors[`${path}.key`]}
      />
      <ActionFields form={form} path={`${path}.action.${kindOf(step)}`} step={step} variables={variables} />
      <Divider />
      <MultiSelect
        label={t("after")}
        description={t("afterHint")}
        data={[...new Set([...candidates.map(({ key }) => key), ...(step.after ?? [])])]}
        {...form.getInputProps(`${path}.after`)}
        value={step.after ?? []}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {(conditions.length > 0 || step.when || step.unless) && (
          <BranchFields form={form} path={path} step={step} conditions={conditions} />
        )}
        {loops.length > 0 && !step.action.forEach && (
          <Select
            label={t("inside")}
            placeholder={t("once")}
            clearable
            data={loops.map(({ key }) => key)}
            value={step.inside}
            onChange={(inside) => form.setFieldValue(path, moveStep(step, inside, steps))}
            error={form.errors[`${path}.inside`]}
          />
        )}
      </SimpleGrid>
      {canFail && !step.action.script && (
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <NumberField
            label={t("retries")}
            placeholder="0"
            whole
            max={10}
            value={step.retries ?? ""}
            onChange={(retries) => form.setFieldValue(`${path}.retries`, retries || null)}
            error={form.errors[`${path}.retries`]}
          />
          {Boolean(step.retries) && (
            <DurationInput label={t("retryDelay")} {...form.getInputProps(`${path}.retryDelay`)} />
          )}
        </SimpleGrid>
      )}
      {canFail && (
        <Checkbox
          label={t("continueOnError")}
          description={t("continueOnErrorHint", { variable: `{{steps.${step.key}.error}}` })}
          checked={Boolean(step.continueOnError)}
          onChange={(event) => form.setFieldValue(`${path}.continueOnError`, event.currentTarget.checked)}
          error={form.errors[`${path}.continueOnError`]}
        />
      )}
      {needsOf(step).length > 1 && (
        <Checkbox
          label={t("join")}
          checked={Boolean(step.join)}
          onChange={(event) => form.setFieldValue(`${path}.join`, event.currentTarget.checked)}
        />
      )}
    </Stack>
  );
}
