import { Button, Fieldset, Grid, SimpleGrid, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPlayerPlay, IconSitemap } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { ParameterFields } from "@/features/parameters/ParameterFields";
import { useSamples } from "@/features/parameters/useSamples";
import { SecretsNotice } from "@/features/sharing/SecretsNotice";
import { TargetSchedules } from "@/features/targets/TargetSchedules";
import type { FieldErrors } from "@/lib/errors";
import { browserTimeZone } from "@/lib/format";
import { confirm } from "@/ui/ConfirmDialog";
import { EditorFrame } from "@/ui/EditorFrame";
import { EmptyState } from "@/ui/EmptyState";
import { notifySuccess } from "@/ui/notify";
import { Page } from "@/ui/Page";
import { Section } from "@/ui/Section";
import { StatusBadge, statusFill } from "@/ui/StatusBadge";
import { AppendVariable } from "@/ui/VariableButtons";
import { AddStepMenu } from "./AddStepMenu";
import { FlowGraph } from "./FlowGraph";
import { freedBy } from "./guards";
import { removeStep } from "./rewire";
import { StepForm } from "./StepForm";
import { candidatesFor, needsOf, newStep, parametersOf, wiringOf } from "./steps";
import { TriedResult, TriedStep } from "./TrialParts";
import { type Trial, TryFlow, trialOf, variablesOf } from "./trial";
import { type Flow, FlowQuery, inputOf, type Kind, kindOf, type Step, valuesOf } from "./values";

const Create = graphql(`mutation CreateFlow($input: CreateFlowInput!) { createFlow(input: $input) { id } }`);
const Update = graphql(
  `mutation UpdateFlow($id: ID!, $input: UpdateFlowInput!) { updateFlow(id: $id, input: $input) { id stoppedSchedules { name ownerName } } }`,
);

/** The place of the first step that an error is about, or -1. */
function faultyStep(errors: object) {
  for (const path of Object.keys(errors)) {
    const [field, place] = path.split(".");
    if (field === "steps" && place) return Number(place);
  }
  return -1;
}

export function FlowEditor({ flow }: { flow?: Flow }) {
  const { t } = useTranslation("flows");
  const navigate = useNavigate();
  const form = useForm({ initialValues: valuesOf(flow) });
  const [chosen, select] = useState(0);
  // The form shows one step at a time, so an error also selects the step that it is about.
  const errorTarget = {
    ...form,
    setErrors(errors: FieldErrors) {
      form.setErrors(errors);
      if (faultyStep(errors) >= 0) select(faultyStep(errors));
    },
  };
  const create = useAction(Create, { form: errorTarget, success: t("saved") });
  const update = useEdit(Update, {
    form: errorTarget,
    stored: flow,
    valuesOf,
    wirings: { steps: wiringOf },
    writeOnly: ["headers", "headers.value"],
    read: async ({ id }) => (await queryOnce(FlowQuery, { id })).flow,
    success: t("saved"),
  });
  const attempt = useAction(TryFlow, { form: errorTarget, refresh: false });
  const [trial, setTrial] = useState<Trial>();
  const [samples, setSamples] = useSamples();
  const { steps, result } = form.values;
  const parameters = parametersOf(steps, result);
  // A save may bring in someone else's steps, or take some away.
  const selected = Math.min(chosen, Math.max(0, steps.length - 1));
  const step = steps[selected];
  const tried = step && trialOf(step.key, trial);
  const readOnly = flow?.canEdit === false;

  async function save() {
    form.clearErrors();
    if (flow) {
      await update.run((values) => ({ id: flow.id, input: inputOf(values) }));
      return;
    }
    const created = await create.run({ input: inputOf(form.getValues()) });
    if (created)
      await navigate({
        to: "/flows/$flowId",
        params: { flowId: created.createFlow.id },
        replace: true,
      });
  }

  async function tryIt() {
    form.clearErrors();
    const input = {
      flowId: flow?.id,
      steps: inputOf(form.values).steps,
      result,
      timeZone: browserTimeZone(),
      parameters: samples,
    };
    const answer = await attempt.run({ input });
    if (!answer) return;
    setTrial(answer.tryFlow);
    const failed = steps.findIndex(({ key }) => trialOf(key, answer.tryFlow)?.status === "FAILED");
    if (failed >= 0) select(failed);
  }

  function badgeOf({ key }: Step) {
    const status = trialOf(key, trial)?.status;
    return status && <StatusBadge status={status} size="sm" />;
  }

  function add(kind: Kind) {
    form.clearErrors();
    form.insertListItem("steps", newStep(kind, steps, step));
    select(steps.length);
  }

  async function remove(gone: Step) {
    const { steps: left, gate } = removeStep(steps, gone);
    const freed = freedBy(steps, left);
    if (freed.steps.length > 0) {
      const message = t("frees", { steps: freed.steps.join(", "), guards: freed.from.join(", ") });
      const sure = await confirm({
        title: t("removeNamed", { key: gone.key }),
        message,
        confirmLabel: t("removeStep"),
      });
      if (!sure) return;
    }
    if (gate) notifySuccess(t("gateStays", { key: gone.key, gate: gate.key }));
    form.clearErrors();
    form.setFieldValue("steps", left);
    select(Math.max(0, selected - 1));
  }

  function connect(from: number, to: number) {
    const before = steps[from];
    const later = steps[to];
    if (!before || !later || !candidatesFor(later, steps).includes(before)) return;
    form.setFieldValue(`steps.${to}.after`, [...new Set([...(later.after ?? []), before.key])]);
    select(to);
  }

  const addMenu = !readOnly && <AddStepMenu onAdd={add} />;
  const tryButton = (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlayerPlay size={14} aria-hidden />}
      loading={attempt.pending}
      onClick={tryIt}
    >
      {t("trial.start")}
    </Button>
  );

  return (
    <Page
      title={flow?.name ?? t("new")}
      description={readOnly && t("readOnly")}
      back={{ label: t("title"), link: { to: "/flows" } }}
    >
      <EditorFrame onSave={save} unsaved={form.isDirty} readOnly={readOnly}>
        <SimpleGrid cols={{ base: 1, sm: 2 }}>
          <TextInput label={t("name")} required readOnly={readOnly} {...form.getInputProps("name")} />
          <TextInput label={t("description")} readOnly={readOnly} {...form.getInputProps("description")} />
        </SimpleGrid>
        {flow && <SecretsNotice id={flow.id} />}
        <Section
          title={t("steps")}
          description={t("stepsHint")}
          actions={
            step && (
              <>
                {tryButton}
                {addMenu}
              </>
            )
          }
        >
          {parameters.length > 0 && (
            <Fieldset legend={t("trial.parameters")}>
              <ParameterFields names={parameters} values={samples} onChange={setSamples} />
            </Fieldset>
          )}
          {step ? (
            <Grid>
              <Grid.Col span={{ base: 12, md: 6 }}>
                <FlowGraph
                  steps={steps.map((one, index) => ({
                    ...one,
                    kind: kindOf(one),
                    needs: needsOf(one),
                    detail: badgeOf(one),
                    color: index === faultyStep(form.errors) ? statusFill("FAILED") : undefined,
                  }))}
                  selected={selected}
                  onSelect={select}
                  onConnect={readOnly ? undefined : connect}
                />
                {tried && <TriedStep tried={tried} />}
              </Grid.Col>
              <Grid.Col span={{ base: 12, md: 6 }}>
                <Fieldset variant="unstyled" disabled={readOnly} aria-label={t("stepNamed", { key: step.key })}>
                  <StepForm
                    key={`${selected} of ${steps.length}`}
                    form={form}
                    index={selected}
                    step={step}
                    trial={trial}
                    onRemove={() => remove(step)}
                  />
                </Fieldset>
              </Grid.Col>
            </Grid>
          ) : (
            <EmptyState
              plain
              icon={IconSitemap}
              title={t("noSteps")}
              description={
                <Text inherit c={form.errors.steps ? "red" : undefined}>
                  {form.errors.steps ?? t("noStepsHint")}
                </Text>
              }
              action={addMenu}
            />
          )}
        </Section>
        <Section title={t("result")} description={t("resultHint")}>
          <Stack gap={6}>
            <Textarea
              aria-label={t("resultTemplate")}
              autosize
              minRows={2}
              readOnly={readOnly}
              {...form.getInputProps("result")}
            />
            {!readOnly && (
              <AppendVariable
                names={[
                  ...steps.filter((one) => !one.inside).flatMap((one) => variablesOf(one, trial)),
                  "date",
                  "yesterday",
                  "last_result",
                ]}
                value={result}
                onChange={(text) => form.setFieldValue("result", text)}
              />
            )}
            {trial && <TriedResult trial={trial} />}
          </Stack>
        </Section>
      </EditorFrame>
      {flow && <TargetSchedules kind="FLOW" id={flow.id} />}
    </Page>
  );
}
