import { Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { client } from "@/api/client";
import { graphql } from "@/api/graphql";
import { sendMutation } from "@/api/sendMutation";
import { type Outcome, useReported } from "@/api/useAction";
import { Choice } from "@/ui/Choice";
import { CodeEditor } from "@/ui/CodeEditor";
import { FormDialog } from "@/ui/FormDialog";
import { CreateDashboard, type Panel, StoredDashboard, tidy, UpdateDashboard } from "./values";

const Dashboards = graphql(`query DashboardsToAddTo { dashboards { id name canEdit } }`);

interface Addition {
  panel: Panel;
  /** Empty for a new dashboard, which is called `name`. */
  dashboardId: string;
  name: string;
}

async function addPanel({ panel, dashboardId, name }: Addition): Promise<Outcome<{ saved: { id: string } }>> {
  if (!dashboardId) return sendMutation(CreateDashboard, { input: { name, panels: [panel] } }, {});
  const { data, error } = await client.query(StoredDashboard, { id: dashboardId });
  if (error) return { error };
  // The revision keeps this from undoing what someone else saves meanwhile. The server refuses a dashboard that is gone.
  const input = { expectedRevision: data?.dashboard?.revision, panels: [...(data?.dashboard?.panels ?? []), panel] };
  return sendMutation(UpdateDashboard, { id: dashboardId, input }, { mayStopSchedules: true });
}

/** Makes a panel the last of a dashboard, or the first of a new one, and opens that dashboard. */
export function AddToDashboardDialog({ panel, onClose }: { panel: Panel; onClose(): void }) {
  const { t } = useTranslation("dashboards");
  const navigate = useNavigate();
  const form = useForm({
    initialValues: { title: "", query: panel.query ?? "", dashboardId: "", name: "" },
    validate: {
      title: (title) => !title.trim() && t("required"),
      name: (name, { dashboardId }) => !dashboardId && !name.trim() && t("required"),
    },
  });
  const { dashboardId } = form.values;
  const [choices] = useQuery({ query: Dashboards });
  const save = useReported(addPanel, { form, success: t("saved") });

  async function add({ title, query, ...place }: typeof form.values) {
    const answer = await save.run({ ...place, panel: tidy({ ...panel, title, query }) });
    if (answer) await navigate({ to: "/dashboards/$dashboardId", params: { dashboardId: answer.saved.id } });
  }

  return (
    <FormDialog
      title={t("addTo")}
      onClose={onClose}
      onSubmit={form.onSubmit(add)}
      submitLabel={t("add")}
      pending={save.pending}
    >
      <TextInput label={t("panelTitle")} required data-autofocus {...form.getInputProps("title")} />
      <Choice
        label={t("addToWhich")}
        placeholder={t("new")}
        clearable
        options={choices.data?.dashboards.filter(({ canEdit }) => canEdit)}
        {...form.getInputProps("dashboardId")}
      />
      {!dashboardId && <TextInput label={t("newName")} required {...form.getInputProps("name")} />}
      <CodeEditor
        label={t("query", { ns: "targets" })}
        language="sql"
        minHeight={90}
        {...form.getInputProps("query")}
      />
      <Text size="xs" c="dimmed">
        {t("rangeHint", { example: "day >= {{from}} AND day < {{to}}" })}
      </Text>
    </FormDialog>
  );
}
