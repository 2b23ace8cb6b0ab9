import { Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { parseExactly } from "@/lib/json";
import { CodeEditor } from "@/ui/CodeEditor";
import { FormDialog } from "@/ui/FormDialog";
import { notifySuccess } from "@/ui/notify";

const PublishEvent = graphql(`
  mutation PublishEvent($name: String!, $payload: JSON) { publishEvent(name: $name, payload: $payload) { id } }
`);

/** Publishes a named event by hand, with a payload, to try the schedules that wait for it. */
export default function PublishDialog({ name, onClose }: { name: string; onClose(): void }) {
  const { t } = useTranslation("schedules");
  const form = useForm({ initialValues: { payload: "{}" } });
  const publish = useAction(PublishEvent, { form });

  async function send() {
    let payload: unknown;
    try {
      payload = parseExactly(form.values.payload.trim() || "null");
    } catch {
      return form.setFieldError("payload", t("publish.notJson"));
    }
    const done = await publish.run({ name, payload });
    if (!done) return;
    notifySuccess(t("done.started", { count: done.publishEvent.length }));
    onClose();
  }

  return (
    <FormDialog
      title={t("publish.title", { name })}
      submitLabel={t("publish.send")}
      pending={publish.pending}
      onSubmit={send}
      onClose={onClose}
    >
      <Text size="sm">{t("publish.help")}</Text>
      <CodeEditor label={t("publish.payload")} language="json" {...form.getInputProps("payload")} />
    </FormDialog>
  );
}
