import { Button, Checkbox, Group, Stack, Textarea, TextInput } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { randomId } from "@mantine/hooks";
import { IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/ui/IconButton";
import { Section } from "@/ui/Section";
import { monospaceInput } from "@/ui/styles";
import type { ScriptValues } from "./values";

interface FieldsProps {
  form: UseFormReturnType<ScriptValues>;
}

export function InputFields({ form }: FieldsProps) {
  const { t } = useTranslation("scripts");
  const add = () => form.insertListItem("inputs", { key: randomId(), name: "", default: "", required: false });
  return (
    <Section title={t("inputs")} description={t("inputsHint")} actions={<Add label={t("addInput")} onClick={add} />}>
      {form.values.inputs.map(({ key, required }, i) => (
        <Variable key={key} form={form} list="inputs" index={i}>
          <Stack gap={6}>
            <TextInput
              aria-label={t("default")}
              placeholder={t("default")}
              disabled={required}
              {...form.getInputProps(`inputs.${i}.default`)}
            />
            <Checkbox
              size="xs"
              label={t("mustBeGiven")}
              {...form.getInputProps(`inputs.${i}.required`, { type: "checkbox" })}
            />
          </Stack>
        </Variable>
      ))}
    </Section>
  );
}

export function SecretFields({ form }: FieldsProps) {
  const { t } = useTranslation("scripts");
  const add = () => form.insertListItem("secrets", { key: randomId(), name: "", value: "", stored: false });
  return (
    <Section title={t("secrets")} description={t("secretsHint")} actions={<Add label={t("addSecret")} onClick={add} />}>
      {form.values.secrets.map(({ key, stored }, i) => (
        <Variable key={key} form={form} list="secrets" index={i} fixedName={stored}>
          {/* Not a password field, which would drop the line breaks of a pasted key. */}
          <Textarea
            aria-label={t("value")}
            placeholder={stored ? t("unchanged") : t("value")}
            autosize
            maxRows={4}
            autoComplete="off"
            spellCheck={false}
            {...form.getInputProps(`secrets.${i}.value`)}
          />
        </Variable>
      ))}
    </Section>
  );
}

function Add({ label, onClick }: { label: string; onClick(): void }) {
  return (
    <Button variant="default" size="xs" onClick={onClick}>
      {label}
    </Button>
  );
}

interface VariableProps extends FieldsProps {
  list: "inputs" | "secrets";
  index: number;
  fixedName?: boolean;
  children: ReactNode;
}

function Variable({ form, list, index, fixedName, children }: VariableProps) {
  const { t } = useTranslation("scripts");
  return (
    <Group gap="xs" align="flex-start" wrap="nowrap">
      <TextInput
        flex={1}
        aria-label={t("variable")}
        placeholder={t("variable")}
        readOnly={fixedName}
        spellCheck={false}
        styles={monospaceInput}
        {...form.getInputProps(`${list}.${index}.name`)}
      />
      <div style={{ flex: 1 }}>{children}</div>
      <IconButton icon={IconX} label={t("remove")} mt={4} onClick={() => form.removeListItem(list, index)} />
    </Group>
  );
}
