import { Button, Fieldset, Group, NativeSelect, Paper, SimpleGrid, Text, TextInput, Title } from "@mantine/core";
import { useForm } from "@mantine/form";
import {
  IconArrowLeft,
  IconArrowRight,
  IconLayoutDashboard,
  IconPencil,
  IconPlus,
  IconTrash,
} from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { Fragment, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { TargetSchedules } from "@/features/targets/TargetSchedules";
import { errorUnder, type FieldErrors } from "@/lib/errors";
import { Choice } from "@/ui/Choice";
import { DurationInput } from "@/ui/DurationInput";
import { EditorFrame } from "@/ui/EditorFrame";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { NumberField } from "@/ui/NumberField";
import { Page } from "@/ui/Page";
import { Section } from "@/ui/Section";
import classes from "./Dashboard.module.css";
import { PanelDialog } from "./PanelDialog";
import { PanelPreview } from "./PanelPreview";
import { TryDashboardButton } from "./TryDashboardButton";
import {
  CreateDashboard,
  type Dashboard,
  type Panel,
  StoredDashboard,
  timeRanges,
  UpdateDashboard,
  valuesOf,
} from "./values";

const Models = graphql(`query SummaryModels { models(kind: CHAT) { id name } }`);

export function DashboardEditor({ dashboard }: { dashboard?: Dashboard }) {
  const { t } = useTranslation("dashboards");
  const navigate = useNavigate();
  const form = useForm({ initialValues: valuesOf(dashboard) });
  const [{ data }] = useQuery({ query: Models });
  const create = useAction(CreateDashboard, { form, success: t("saved") });
  const update = useEdit(UpdateDashboard, {
    form,
    stored: dashboard,
    valuesOf,
    read: async ({ id }) => (await queryOnce(StoredDashboard, { id })).dashboard,
    success: t("saved"),
  });
  /** The place of the panel in the dialog; past the last for a new one. */
  const [editing, setEditing] = useState<number>();
  const { panels, timeRange } = form.values;
  const readOnly = dashboard?.canEdit === false;

  const inputOf = (values: typeof form.values) => ({ ...values, linkDays: Number(values.linkDays) });

  async function save() {
    form.clearErrors();
    if (dashboard) {
      await update.run((values) => ({ id: dashboard.id, input: inputOf(values) }));
      return;
    }
    const created = await create.run({ input: inputOf(form.getValues()) });
    if (!created) return;
    const params = { dashboardId: created.saved.id };
    await navigate({ to: "/dashboards/$dashboardId", params, replace: true });
  }

  function setPanels(changed: Panel[]) {
    form.clearErrors();
    form.setFieldValue("panels", changed);
  }

  function move(panel: Panel, from: number, to: number) {
    const others = panels.toSpliced(from, 1);
    setPanels(others.toSpliced(to, 0, panel));
  }
  const add = !readOnly && (
    <Button
      variant="default"
      leftSection={<IconPlus size={16} aria-hidden />}
      onClick={() => setEditing(panels.length)}
    >
      {t("addPanel")}
    </Button>
  );

  return (
    <Page
      title={dashboard?.name ?? t("new")}
      description={readOnly && t("readOnly")}
      back={{ label: t("title"), link: { to: "/dashboards" } }}
      actions={
        panels.length > 0 && (
          <>
            <TryDashboardButton input={inputOf(form.values)} form={form} />
            {add}
          </>
        )
      }
    >
      <EditorFrame onSave={save} unsaved={form.isDirty} readOnly={readOnly}>
        <SimpleGrid cols={{ base: 1, sm: 3 }}>
          <TextInput label={t("name")} required readOnly={readOnly} {...form.getInputProps("name")} />
          <TextInput label={t("description")} readOnly={readOnly} {...form.getInputProps("description")} />
          <NativeSelect
            label={t("timeRange")}
            disabled={readOnly}
            data={timeRanges.map((value) => ({ value, label: t(`range.${value}`) }))}
            {...form.getInputProps("timeRange")}
          />
        </SimpleGrid>
        {panels.length === 0 && (
          <EmptyState icon={IconLayoutDashboard} title={t("noPanels")} description={t("noPanelsHint")} action={add} />
        )}
        {form.errors.panels && (
          <Text c="red" size="sm" role="alert">
            {form.errors.panels}
          </Text>
        )}
        <div className={classes.panels}>
          {panels.map((panel, index) => (
            <Fragment key={index}>
              {startsRow(panels, index) && <div className={classes.break} />}
              <Paper
                component="section"
                aria-label={panel.title}
                withBorder
                p="md"
                className={classes.panel}
                data-kind={panel.kind}
                data-wide={panel.wide || undefined}
              >
                <Group justify="space-between" wrap="nowrap" gap={4} mb={6}>
                  <Title order={2} fz="sm" c="dimmed" lineClamp={1}>
                    {panel.title}
                  </Title>
                  {!readOnly && (
                    <Group gap={0} wrap="nowrap">
                      {index > 0 && (
                        <IconButton
                          icon={IconArrowLeft}
                          size={24}
                          label={t("moveEarlier")}
                          onClick={() => move(panel, index, index - 1)}
                        />
                      )}
                      {index < panels.length - 1 && (
                        <IconButton
                          icon={IconArrowRight}
                          size={24}
                          label={t("moveLater")}
                          onClick={() => move(panel, index, index + 1)}
                        />
                      )}
                      <IconButton
                        icon={IconPencil}
                        size={24}
                        label={t("editPanel")}
                        onClick={() => setEditing(index)}
                      />
                      <IconButton
                        icon={IconTrash}
                        size={24}
                        label={t("removePanel")}
                        onClick={() => setPanels(panels.toSpliced(index, 1))}
                      />
                    </Group>
                  )}
                </Group>
                <PanelPreview
                  panel={panel}
                  timeRange={timeRange}
                  problem={errorUnder(form.errors as FieldErrors, `panels.${index}`)}
                />
              </Paper>
            </Fragment>
          ))}
        </div>
        <Section title={t("export")} description={t("exportHint")}>
          <Fieldset variant="unstyled" disabled={readOnly}>
            <SimpleGrid cols={{ base: 1, sm: 3 }}>
              <Choice
                label={t("summaryModel")}
                description={t("summaryHint")}
                placeholder={t("noSummary")}
                clearable
                options={data?.models}
                {...form.getInputProps("summaryModelId")}
              />
              <DurationInput
                label={t("panelTimeout")}
                description={t("panelTimeoutHint")}
                {...form.getInputProps("panelTimeout")}
              />
              <NumberField label={t("linkDays")} min={1} whole {...form.getInputProps("linkDays")} />
            </SimpleGrid>
          </Fieldset>
        </Section>
      </EditorFrame>
      {dashboard && <TargetSchedules kind="DASHBOARD" id={dashboard.id} />}
      {editing !== undefined && (
        <PanelDialog
          panel={panels[editing]}
          databaseId={panels.findLast((panel) => panel.databaseId)?.databaseId ?? ""}
          timeRange={timeRange}
          onClose={() => setEditing(undefined)}
          onDone={(panel) => {
            setPanels(panels.toSpliced(editing, 1, panel));
            setEditing(undefined);
          }}
        />
      )}
    </Page>
  );
}

/** Numbers have rows of their own, so a row ends where a number meets another kind of panel. */
function startsRow(panels: Panel[], index: number): boolean {
  if (index === 0) return false;
  const isNumber = (place: number) => panels[place]?.kind === "NUMBER";
  return isNumber(index) !== isNumber(index - 1);
}
