import { Button, List, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPin } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql, type ResultOf } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import type { RunProps } from "@/features/runs/types";
import { UpdateSchedule } from "@/features/schedules/actions";
import { CodeBlock } from "@/ui/CodeBlock";
import { FormDialog } from "@/ui/FormDialog";
import { ButtonLink } from "@/ui/links";

const Pin = graphql(`
  mutation PinRun($id: ID!, $name: String!) {
    pinRun(runId: $id, name: $name) { id name description steps { key action { sql { query } chart { title } } } }
  }
`);

/** Makes a flow of an agent's run, shows it, and offers to switch the schedule to it. */
export default function PinButton({ run, schedule }: RunProps) {
  const { t } = useTranslation("figures");
  const [open, setOpen] = useState(false);
  const [flow, setFlow] = useState<ResultOf<typeof Pin>["pinRun"]>();
  const navigate = useNavigate();
  const form = useForm({ initialValues: { name: schedule.name } });
  const pin = useAction(Pin, { form });
  const update = useAction(UpdateSchedule, { success: t("pin.switched") });

  async function switchTo(flowId: string) {
    if (await update.run({ id: schedule.id, input: { target: { flowId } } }))
      await navigate({ to: "/flows/$flowId", params: { flowId } });
  }

  return (
    <>
      <Button variant="default" leftSection={<IconPin size={16} aria-hidden />} onClick={() => setOpen(true)}>
        {t("pin.title")}
      </Button>
      {open && !flow && (
        <FormDialog
          title={t("pin.title")}
          submitLabel={t("pin.make")}
          pending={pin.pending}
          onClose={() => setOpen(false)}
          onSubmit={form.onSubmit(async ({ name }) => setFlow((await pin.run({ id: run.id, name }))?.pinRun))}
        >
          <Text size="sm">{t("pin.help")}</Text>
          <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
        </FormDialog>
      )}
      {open && flow && (
        <FormDialog
          title={flow.name}
          size="lg"
          submitLabel={t("pin.switch")}
          submitDisabled={!schedule.canEdit}
          pending={update.pending}
          onClose={() => setOpen(false)}
          onSubmit={() => switchTo(flow.id)}
          secondary={
            <ButtonLink variant="subtle" to="/flows/$flowId" params={{ flowId: flow.id }}>
              {t("pin.open")}
            </ButtonLink>
          }
        >
          <List
            type="ordered"
            size="sm"
            spacing="xs"
            styles={{ itemWrapper: { width: "92%" }, itemLabel: { flex: 1 } }}
          >
            {flow.steps.map(({ key, action: { sql, chart } }) => (
              <List.Item key={key}>
                {sql ? (
                  <CodeBlock maxHeight={140}>{sql.query}</CodeBlock>
                ) : chart ? (
                  t("inChart", { chart: chart.title })
                ) : (
                  t("pin.writes")
                )}
              </List.Item>
            ))}
          </List>
          <Text size="sm" c="dimmed" style={{ whiteSpace: "pre-wrap" }}>
            {flow.description}
          </Text>
        </FormDialog>
      )}
    </>
  );
}
