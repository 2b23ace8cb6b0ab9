import { Fieldset, SimpleGrid, Stack, Switch, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { EffortSelect } from "@/features/providers/EffortSelect";
import { ModelSelect } from "@/features/providers/ModelSelect";
import { ChatModelsQuery } from "@/features/providers/queries";
import { hour } from "@/lib/format";
import { CodeEditor } from "@/ui/CodeEditor";
import { DurationInput } from "@/ui/DurationInput";
import { EditorFrame } from "@/ui/EditorFrame";
import { NumberField } from "@/ui/NumberField";
import { Page } from "@/ui/Page";
import { Section } from "@/ui/Section";
import { UpdateAgent } from "./queries";
import { SourceSelects } from "./SourceSelects";

export const AgentFields = graphql(`
  fragment AgentFields on Agent {
    id revision canEdit name description enabled modelId instructions outputSchema effort maxSteps approvalTimeout
    databaseIds knowledgeBaseIds mcpServerIds mcpTools { mcpServerId names } webFetch charts scheduleCreate
  }
`);

const StoredAgent = graphql(`query StoredAgent($id: ID!) { agent(id: $id) { ...AgentFields } }`, [AgentFields]);
const CreateAgent = graphql(`mutation CreateAgent($input: CreateAgentInput!) { createAgent(input: $input) { id } }`);

const blank: FragmentOf<typeof AgentFields> = {
  id: "",
  revision: "",
  canEdit: true,
  name: "",
  description: "",
  enabled: true,
  modelId: "",
  instructions: "",
  outputSchema: null,
  effort: "AUTO",
  maxSteps: 50,
  approvalTimeout: 72 * hour,
  databaseIds: [],
  knowledgeBaseIds: [],
  mcpServerIds: [],
  mcpTools: [],
  webFetch: false,
  charts: true,
  scheduleCreate: false,
};

const schemaExample = `{ "type": "object", "properties": { "title": { "type": "string" } }, "required": ["title"] }`;

function parseSchema(text: string): unknown {
  return text.trim() ? JSON.parse(text) : null;
}

function valuesOf({ id: _, revision: __, canEdit: ___, outputSchema, ...fields }: FragmentOf<typeof AgentFields>) {
  return { ...fields, outputSchema: outputSchema ? JSON.stringify(outputSchema, null, 2) : "" };
}

function inputOf(values: ReturnType<typeof valuesOf>) {
  const mcpTools = values.mcpTools.filter(
    ({ mcpServerId, names }) => names.length > 0 && values.mcpServerIds.includes(mcpServerId),
  );
  return { ...values, mcpTools, outputSchema: parseSchema(values.outputSchema) };
}

export function AgentEditor({ agent = blank }: { agent?: FragmentOf<typeof AgentFields> }) {
  const { t } = useTranslation("agents");
  const navigate = useNavigate();
  const { id, canEdit } = agent;
  const form = useForm({
    initialValues: valuesOf(agent),
    validate: {
      name: (name) => !name.trim() && t("required"),
      modelId: (modelId) => !modelId && t("chooseModel"),
      maxSteps: (steps) => !steps && t("required"),
      outputSchema(text) {
        try {
          parseSchema(text);
          return null;
        } catch (error) {
          return t("output.notJson", { error: error instanceof Error ? error.message : "" });
        }
      },
    },
  });
  const create = useAction(CreateAgent, { form, success: t("saved") });
  const update = useEdit(UpdateAgent, {
    form,
    stored: agent,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredAgent, { id })).agent,
    success: t("saved"),
  });
  const [{ data }] = useQuery({ query: ChatModelsQuery });
  const offered = data?.models.find((model) => model.id === form.values.modelId)?.efforts ?? [];

  async function save() {
    if (form.validate().hasErrors) return;
    const saved = id
      ? update.run((values) => ({ id, input: inputOf(values) }))
      : create.run({ input: inputOf(form.getValues()) });
    if (await saved) await navigate({ to: "/agents" });
  }

  const toggle = (field: "enabled" | "webFetch" | "charts" | "scheduleCreate") => (
    <Switch
      label={t(`field.${field}`)}
      description={t(`field.${field}Hint`)}
      {...form.getInputProps(field, { type: "checkbox" })}
    />
  );
  return (
    <Page
      title={id ? agent.name : t("new")}
      description={!canEdit && t("readOnly")}
      width="narrow"
      back={{ label: t("title"), link: { to: "/agents" } }}
    >
      <EditorFrame
        onSave={save}
        onCancel={() => navigate({ to: "/agents" })}
        unsaved={form.isDirty}
        readOnly={!canEdit}
        saveLabel={t(id ? "save" : "createAgent")}
      >
        <Fieldset variant="unstyled" disabled={!canEdit} miw={0}>
          <Stack>
            <Section title={t("basics")}>
              <TextInput label={t("name")} {...form.getInputProps("name")} />
              <TextInput label={t("description")} {...form.getInputProps("description")} />
              <ModelSelect
                value={form.values.modelId}
                error={form.errors.modelId}
                onChange={(modelId) => form.setFieldValue("modelId", modelId)}
              />
              <Textarea
                label={t("field.instructions")}
                description={t("field.instructionsHint")}
                autosize
                minRows={5}
                maxRows={24}
                {...form.getInputProps("instructions")}
              />
              {toggle("enabled")}
            </Section>
            <Section title={t("tools.title")} description={t("tools.hint")}>
              <SourceSelects value={form.values} errors={form.errors} onChange={form.setValues} />
              {toggle("webFetch")}
              {toggle("charts")}
              {toggle("scheduleCreate")}
            </Section>
            <Section title={t("output.title")} description={t("output.hint")}>
              <CodeEditor
                label={t("output.schema")}
                language="json"
                readOnly={!canEdit}
                placeholder={schemaExample}
                {...form.getInputProps("outputSchema")}
              />
            </Section>
            <Section title={t("limits")}>
              <SimpleGrid cols={{ base: 1, sm: 2 }}>
                <NumberField
                  label={t("field.maxSteps")}
                  description={t("field.maxStepsHint")}
                  min={1}
                  whole
                  {...form.getInputProps("maxSteps")}
                />
                <DurationInput
                  label={t("field.approvalTimeout")}
                  description={t("field.approvalTimeoutHint")}
                  {...form.getInputProps("approvalTimeout")}
                />
                <EffortSelect
                  description={t("field.effortHint")}
                  offered={offered}
                  value={form.values.effort}
                  onChange={(effort) => form.setFieldValue("effort", effort)}
                />
              </SimpleGrid>
            </Section>
          </Stack>
        </Fieldset>
      </EditorFrame>
    </Page>
  );
}
