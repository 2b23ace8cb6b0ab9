import { Button, Group, Stack, Textarea, type TextareaProps } from "@mantine/core";
import { useRef } from "react";
import { flushSync } from "react-dom";
import { useTranslation } from "react-i18next";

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
    const [start, end] = visited.current ? [input.selectionStart, input.selectionEnd] : [value.length, value.length];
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
      <Group gap={4} role="group" aria-label={t("variablesFor", { label: textarea.label })}>
        {variables.map((name) => (
          <Button
            key={name}
            variant="light"
            color="gray"
            size="compact-xs"
            ff="monospace"
            fw={400}
            onClick={() => insert(name)}
          >
            {name}
          </Button>
        ))}
      </Group>
    </Stack>
  );
}
