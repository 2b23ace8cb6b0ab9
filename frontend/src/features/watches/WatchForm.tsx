import { Button, Group, NativeSelect, Paper, Select, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useMutation, useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { TargetFormProps } from "@/features/targets/types";
import type { Named } from "@/lib/options";
import { DurationInput } from "@/ui/DurationInput";
import { Markdown } from "@/ui/Markdown";
import { NumberField } from "@/ui/NumberField";
import { ErrorAlert } from "@/ui/QueryState";
import { monospaceInput } from "@/ui/styles";
import { SourceFields } from "./SourceFields";
import { alarms, inputOf, sourceKinds, valuesOf, type WatchValues } from "./values";

const Workers = graphql(`query WatchWorkers { models(kind: CHAT) { id name } agents { id name } flows { id name } }`);
const Try = graphql(`
  mutation TryWatch($watch: WatchTargetInput!, $scheduleId: ID) {
    tryWatch(watch: $watch, scheduleId: $scheduleId) { text count holds values }
  }
`);

const examples = { sql: "rows[0].n > 20", http: 'body.status != "ok"', feed: "count == 0", mailbox: "count == 0" };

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
        <TextInput
          label={t("condition")}
          description={t("conditionHint")}
          placeholder={examples[kind]}
          styles={monospaceInput}
          {...input("condition")}
        />
      )}
      {alarms(values) ? (
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
          <NumberField label={t("checks")} placeholder="1" whole min={1} {...input("checks")} />
          <DurationInput label={t("remindEvery")} placeholder={t("never")} {...input("remindEvery")} />
        </SimpleGrid>
      ) : (
        (kind === "sql" || kind === "http") && (
          <TextInput label={t("itemKey")} description={t("itemKeyHint")} placeholder="id" {...input("itemKey")} />
        )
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

/** What the source gives now. */
function Trial({ values, scheduleId }: { values: WatchValues; scheduleId?: string }) {
  const { t } = useTranslation("watches");
  const [{ data, error, fetching }, attempt] = useMutation(Try);
  const trial = !fetching && data?.tryWatch;
  return (
    <>
      <Group>
        <Button
          variant="default"
          size="xs"
          loading={fetching}
          onClick={() => attempt({ watch: inputOf(values), scheduleId }, { refresh: false })}
        >
          {t("try")}
        </Button>
      </Group>
      {error && !fetching && <ErrorAlert error={error} />}
      {trial && (
        <Paper withBorder p="sm" role="status">
          <Text size="sm" fw={550}>
            {trial.holds === null
              ? t("items", { count: trial.count })
              : t(trial.holds ? "holds" : "holdsNot", { values: trial.values })}
          </Text>
          <Markdown>{trial.text}</Markdown>
        </Paper>
      )}
    </>
  );
}
