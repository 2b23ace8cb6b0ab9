import { Stack, Textarea, type TextareaProps } from "@mantine/core";
import { useRef } from "react";
import { flushSync } from "react-dom";
import { useTranslation } from "react-i18next";
import { VariableButtons } from "@/ui/VariableButtons";

interface TemplateInputProps extends Omit<TextareaProps, "value" | "onChange"> {
  label: string;
  value: string;
  onChange(value: string): void;
  variables: string[];
}

/** A template, with buttons that put a variable where the caret is. */
export function TemplateInput({ value, onChange, variables, ...textarea }: TemplateInputProps) {
  const { t } = useTranslation("notifications");
  const field = useRef<HTMLTextAreaElement>(null);
  const visited = useRef(false);

  function insert(name: string) {
    const input = field.current;
    if (!input) return;
    // A field that never had the focus has no caret, so the variable goes to its end.
    const start = visited.current ? input.selectionStart : value.length;
    const end = visited.current ? input.selectionEnd : value.length;
    const head = `${value.slice(0, start)}{{${name}}}`;
    flushSync(() => onChange(head + value.slice(end)));
    input.focus();
    input.setSelectionRange(head.length, head.length);
  }

  return (
    <Stack gap={6}>
      <Textarea
        ref={field}
        autosize
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
        onFocus={() => {
          visited.current = true;
        }}
        {...textarea}
      />
      <VariableButtons label={t("variablesFor", { label: textarea.label })} names={variables} onPick={insert} />
    </Stack>
  );
}
