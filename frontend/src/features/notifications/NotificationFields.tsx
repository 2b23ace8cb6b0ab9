import { Autocomplete, Checkbox, Group, SegmentedControl, Stack, TagsInput, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { DestinationFields, type DraftProps, kindOf } from "./DestinationFields";
import { MessageView } from "./MessageView";
import { TemplateInput } from "./TemplateInput";
import { type PreviewContext, usePreview } from "./usePreview";

interface NotificationFieldsProps extends DraftProps {
  context: PreviewContext;
  variables: string[];
  /** The variables of the agent's output schema. */
  resultFields: string[];
  imagesReachable: boolean;
}

const formats = ["XLSX", "CSV", "PDF"] as const;
const takesFiles = ["EMAIL", "SLACK_BOT", "DISCORD", "TELEGRAM"];
const fetchesImages = ["SLACK", "TEAMS", "GOOGLE_CHAT"];

/** One notification, with the message that it would send. */
export function NotificationFields(props: NotificationFieldsProps) {
  const { draft, onChange, channels, context, variables, resultFields, imagesReachable } = props;
  const { t } = useTranslation(["notifications", "channels"]);
  const [view, setView] = useState("message");
  const kind = kindOf(draft, channels);
  const failed = draft.when === "FAILURE";
  const preview = usePreview({
    ...context,
    ...(failed && { failed, sampleResult: t("sampleError") }),
    kind,
    subject: draft.subject ?? "",
    message: draft.message ?? "",
  });
  const errors = { ...props.errors, ...preview.errors };

  return (
    <Stack gap="sm">
      <DestinationFields {...props} />
      {draft.when === "CHANGE" && (
        <Autocomplete
          label={t("changeField")}
          description={t("changeFieldHint")}
          placeholder={t("wholeResult")}
          data={resultFields.map((name) => name.slice("result.".length))}
          value={draft.changeField ?? ""}
          onChange={(changeField) => onChange({ changeField })}
          error={errors.changeField}
        />
      )}
      {kind === "EMAIL" && (
        <>
          <TagsInput
            label={t("recipients")}
            placeholder={draft.recipients?.length ? undefined : t("theOwner")}
            splitChars={[",", ";"]}
            value={draft.recipients ?? []}
            onChange={(recipients) => onChange({ recipients })}
            error={errors.recipients}
          />
          <TextInput
            label={t("subject")}
            placeholder={t("theTitle")}
            value={draft.subject ?? ""}
            onChange={(event) => onChange({ subject: event.currentTarget.value })}
            error={errors.subject}
          />
        </>
      )}
      <TemplateInput
        label={t("message")}
        description={t("messageHint")}
        placeholder={t("wholeResult")}
        minRows={3}
        maxRows={14}
        variables={draft.when === "SUCCESS" || draft.when === "CHANGE" ? variables : [...variables, "error"]}
        value={draft.message ?? ""}
        onChange={(message) => onChange({ message })}
        error={errors.message}
      />
      {draft.when !== "FAILURE" && (
        <Checkbox.Group
          label={t("field.attach")}
          description={t(takesFiles.includes(kind) ? "attachHint" : "attachLinks")}
          value={draft.attach ?? []}
          onChange={(chosen) => onChange({ attach: formats.filter((format) => chosen.includes(format)) })}
          error={errors.attach}
        >
          <Group gap="md" mt={6}>
            {formats.map((format) => (
              <Checkbox key={format} value={format} label={t(`attach.${format}`)} />
            ))}
          </Group>
        </Checkbox.Group>
      )}
      <Checkbox
        label={t("quietHours")}
        checked={draft.respectQuietHours ?? false}
        onChange={(event) => onChange({ respectQuietHours: event.currentTarget.checked })}
      />
      {preview.message && (
        <Stack gap={6} role="region" aria-label={t("preview")}>
          <Group justify="space-between" gap="xs">
            <Text size="xs" c="dimmed">
              {t(preview.message.runId ? "previewOfLast" : "previewOfSample", { kind: t(`channels:kind.${kind}`) })}
            </Text>
            <SegmentedControl
              size="xs"
              aria-label={t("preview")}
              data={(["message", "source"] as const).map((value) => ({ value, label: t(`view.${value}`) }))}
              value={view}
              onChange={setView}
            />
          </Group>
          <MessageView message={preview.message} source={view === "source"} />
          {!imagesReachable && fetchesImages.includes(kind) && (
            <Text size="xs" c="dimmed">
              {t("noImages")}
            </Text>
          )}
        </Stack>
      )}
    </Stack>
  );
}
