import { Button, Group, Text, Textarea, Tooltip } from "@mantine/core";
import { useRef } from "react";
import { useTranslation } from "react-i18next";
import type { FieldErrors } from "@/lib/errors";
import type { Draft, DraftProps } from "./draft";

type PromptVariable = "date" | "yesterday" | "scheduled_at" | "schedule_name" | "last_result" | "event" | "news";

function variablesOf(draft: Draft): PromptVariable[] {
  const variables: PromptVariable[] = ["date", "yesterday", "scheduled_at", "schedule_name", "last_result"];
  if (draft.when.mode === "event") variables.push("event");
  if (draft.targetKind === "WATCH") variables.push("news");
  return variables;
}

export function PromptField({
  draft,
  onChange,
  errors,
  optional,
}: DraftProps & { errors: FieldErrors; optional: boolean }) {
  const { t } = useTranslation("editor");
  const field = useRef<HTMLTextAreaElement>(null);
  const variables = variablesOf(draft);

  function insert(variable: string) {
    const area = field.current;
    if (!area) return;
    area.setRangeText(`{{${variable}}}`, area.selectionStart, area.selectionEnd, "end");
    area.focus();
    onChange({ prompt: area.value });
  }

  return (
    <div>
      <Textarea
        ref={field}
        autosize
        minRows={optional ? 2 : 4}
        maxRows={20}
        label={t("prompt.label")}
        placeholder={optional ? t("prompt.optional") : t("prompt.hint")}
        value={draft.prompt}
        onChange={(event) => onChange({ prompt: event.currentTarget.value })}
        error={errors.prompt}
      />
      <Group gap={4} mt={6}>
        <Text size="xs" c="dimmed" mr={2}>
          {t("prompt.insert")}
        </Text>
        {variables.map((variable) => (
          <Tooltip key={variable} label={t(`variable.${variable}`)}>
            <Button variant="default" size="compact-xs" ff="monospace" fw={400} onClick={() => insert(variable)}>
              {variable}
            </Button>
          </Tooltip>
        ))}
      </Group>
    </div>
  );
}
