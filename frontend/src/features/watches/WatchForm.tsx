import { Checkbox, NativeSelect, Select, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { TargetFormProps } from "@/features/targets/types";
import type { Named } from "@/lib/options";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import { ConditionFields } from "./ConditionFields";
import { SourceFields } from "./SourceFields";
import { Trial } from "./Trial";
import { alarms, inputOf, sourceKinds, valuesOf } from "./values";

const Workers = graphql(`query WatchWorkers { models(kind: CHAT) { id name } agents { id name } flows { id name } }`);

/** The group of options for one kind of worker, or none if there is nothing of that kind. `member` is its field in `then`. */
function workerGroup(member: string, title: string, things: Named[] = []) {
  if (things.length === 0) return [];
  const items = things.map(({ id, name }) => ({ value: `${member} ${id}`, label: name }));
  return [{ group: title, items }];
}

export default function WatchForm({ value, onChange, errors, scheduleId }: TargetFormProps) {
  const { t } = useTranslation("watches");
  const [{ data }] = useQuery({ query: Workers });
  const form = useForm({
    initialValues: valuesOf(value && "watch" in value ? value.watch : undefined),
    onValuesChange: (values) => onChange({ watch: inputOf(values) }),
  });
  const input = (path: string) => ({ ...form.getInputProps(path), error: errors[`target.watch.${path}`] });
  const { values } = form;
  const { kind } = values;

  return (
    <Stack gap="sm">
      <NativeSelect
        label={t("field.source")}
        description={t(`help.${kind}`)}
        data={sourceKinds.map((value) => ({ value, label: t(`watchSource.${value}`) }))}
        {...input("kind")}
        error={errors.target ?? errors[`target.watch.source.${kind}`]}
      />
      <SourceFields key={kind} values={values} input={input} stored={scheduleId !== undefined} />
      {kind !== "heartbeat" && (
        <ConditionFields
          key={`condition of ${kind}`}
          kind={kind}
          hasSelector={kind === "http" && values.selector.trim() !== ""}
          condition={values.condition}
          onChange={(condition) => form.setFieldValue("condition", condition)}
          error={errors["target.watch.condition"]}
        />
      )}
      {alarms(values) ? (
        <SimpleGrid cols={{ base: 1, xs: kind === "heartbeat" ? 2 : 3 }} spacing="sm">
          {kind !== "heartbeat" && <TextInput label={t("label")} placeholder={t("labelExample")} {...input("label")} />}
          <NumberField label={t("checks")} placeholder="1" whole min={1} {...input("checks")} />
          <DurationInput label={t("remindEvery")} placeholder={t("never")} {...input("remindEvery")} />
        </SimpleGrid>
      ) : (
        <>
          {(kind === "sql" || kind === "http") && (
            <TextInput label={t("itemKey")} description={t("itemKeyHint")} placeholder="id" {...input("itemKey")} />
          )}
          {kind === "feed" && (
            <NativeSelect
              label={t("itemKey")}
              data={[
                { value: "", label: t("entryKey.id") },
                { value: "link", label: t("entryKey.link") },
                { value: "title", label: t("entryKey.title") },
              ]}
              {...input("itemKey")}
            />
          )}
          {kind !== "mailbox" && (
            <Checkbox label={t("newOnly")} {...form.getInputProps("newOnly", { type: "checkbox" })} />
          )}
          <Checkbox label={t("tellExisting")} {...form.getInputProps("tellExisting", { type: "checkbox" })} />
        </>
      )}
      {kind !== "heartbeat" && <Trial values={values} scheduleId={scheduleId} />}
      <Select
        label={t("worker")}
        description={t("workerHint")}
        placeholder={t("noWorker")}
        clearable
        searchable
        data={[
          ...workerGroup("modelId", t("targetKind.MODEL"), data?.models),
          ...workerGroup("agentId", t("targetKind.AGENT"), data?.agents),
          ...workerGroup("flowId", t("targetKind.FLOW"), data?.flows),
        ]}
        value={values.worker || null}
        onChange={(worker) => form.setFieldValue("worker", worker ?? "")}
        error={errors["target.watch.then"]}
      />
    </Stack>
  );
}
