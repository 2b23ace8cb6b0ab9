import { Alert, Button, MultiSelect, Select, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { IconTerminal2 } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { formatDuration, formatList } from "@/lib/format";
import { optionsOf } from "@/lib/options";
import { DurationInput } from "@/ui/DurationInput";
import { EmptyState } from "@/ui/EmptyState";
import { ButtonLink } from "@/ui/links";
import { NumberField } from "@/ui/NumberField";
import { QueryState } from "@/ui/QueryState";
import { pathOf } from "./folders";
import { RouteCheck } from "./RouteCheck";

const Choices = graphql(`
  query ScriptTargetChoices {
    scripts { id name folderId version inputs { name default } }
    scriptFolders { id name parentId }
    schedulerUsers { id name runAsUsers { id name } pools { id: poolId name } }
    pools { id name }
    runAsUsers { id name }
    deviceSettings { queueTimeout }
  }
`);

type Target = Schema<"ScriptTargetInput">;

export default function ScriptTargetForm({ value, onChange, errors, scheduleId }: TargetFormProps) {
  const { t } = useTranslation("scripts");
  const query = useQuery({ query: Choices });
  const target = value && "script" in value ? value.script : undefined;
  return (
    <QueryState query={query}>
      {(choices) => {
        const { scripts, scriptFolders } = choices;
        if (scripts.length === 0) {
          const action = (
            <ButtonLink to="/scripts" variant="default">
              {t("target.goToScripts")}
            </ButtonLink>
          );
          return <EmptyState plain icon={IconTerminal2} title={t("empty")} description={t("intro")} action={action} />;
        }
        return (
          <Stack gap="sm">
            <Select
              label={t("target.script")}
              searchable
              allowDeselect={false}
              data={scripts.map(({ id, name, folderId }) => ({
                value: id,
                label: pathOf(scriptFolders, folderId, name),
              }))}
              value={target?.scriptId ?? null}
              onChange={(scriptId) =>
                scriptId && onChange({ script: { ...target, scriptId, version: null, inputs: [] } })
              }
              error={
                target ? (errors["target.script.scriptId"] ?? errors["target.script"]) : errorUnder(errors, "target")
              }
            />
            {target && (
              <>
                <Settings
                  target={target}
                  choices={choices}
                  error={(field) => errorUnder(errors, `target.script.${field}`)}
                  change={(patch) => onChange({ script: { ...target, ...patch } })}
                />
                <RouteCheck target={target} scheduleId={scheduleId} />
              </>
            )}
          </Stack>
        );
      }}
    </QueryState>
  );
}

interface SettingsProps {
  target: Target;
  choices: ResultOf<typeof Choices>;
  error(field: string): string | undefined;
  change(patch: Partial<Target>): void;
}

function Settings({ target, choices, error, change }: SettingsProps) {
  const { t } = useTranslation("scripts");
  const script = choices.scripts.find(({ id }) => id === target.scriptId);
  // With a scheduler user, only its own pools and run-as users can be chosen.
  const { pools, runAsUsers } = choices.schedulerUsers.find(({ id }) => id === target.schedulerUserId) ?? choices;
  const given = new Map(target.inputs?.map(({ name, value }) => [name, value]));
  const undeclared = [...given.keys()].filter((name) => script?.inputs.every((input) => input.name !== name));
  const whole = (value: string | number) => (value === "" ? null : Number(value));
  const withoutRunAsUsers = target.poolId && !target.schedulerUserId ? t("none") : t("target.any");

  /** Sends the inputs that the script declares and that have a value, and so drops all others. */
  function sendInputs(values: Map<string, string>) {
    const inputs = script?.inputs.map(({ name }) => ({ name, value: values.get(name) ?? "" }));
    change({ inputs: inputs?.filter(({ value }) => value !== "") });
  }

  return (
    <>
      {script?.inputs.map((input, i) => (
        <TextInput
          key={input.name}
          label={input.name}
          description={i === 0 && t("target.inputHint", { example: "{{date}}" })}
          withAsterisk={input.default === null}
          placeholder={input.default ?? ""}
          value={given.get(input.name) ?? ""}
          onChange={(event) => sendInputs(new Map(given).set(input.name, event.currentTarget.value))}
          error={i === script.inputs.length - 1 && error("inputs")}
        />
      ))}
      {undeclared.length > 0 && (
        <Alert color="orange" py="xs">
          {t("target.undeclared", { names: formatList(undeclared) })}{" "}
          <Button size="compact-xs" variant="default" onClick={() => sendInputs(given)}>
            {t("remove")}
          </Button>
        </Alert>
      )}
      <SimpleGrid cols={{ base: 1, sm: 3 }} spacing="sm">
        <Select
          label={t("target.schedulerUser")}
          placeholder={target.poolId ? t("none") : t("target.lookedUp")}
          clearable
          data={optionsOf(choices.schedulerUsers)}
          value={target.schedulerUserId ?? null}
          onChange={(schedulerUserId) => change({ schedulerUserId, poolId: null, runAsUserIds: [] })}
          error={error("schedulerUserId")}
        />
        <Select
          label={t("target.pool")}
          placeholder={t("target.any")}
          clearable
          data={optionsOf(pools)}
          value={target.poolId ?? null}
          onChange={(poolId) => change({ poolId })}
          error={error("poolId")}
        />
        <MultiSelect
          label={t("target.runAsUsers")}
          placeholder={target.runAsUserIds?.length ? "" : withoutRunAsUsers}
          data={optionsOf(runAsUsers)}
          value={target.runAsUserIds ?? []}
          onChange={(runAsUserIds) => change({ runAsUserIds })}
          error={error("runAsUserIds")}
        />
        <NumberField
          label={t("version")}
          placeholder={t("target.latest")}
          min={1}
          max={script?.version}
          whole
          value={target.version ?? ""}
          onChange={(version) => change({ version: whole(version) })}
          error={error("version")}
        />
        <NumberField
          label={t("target.priority")}
          placeholder="0"
          min={-100}
          max={100}
          whole
          value={target.priority ?? ""}
          onChange={(priority) => change({ priority: whole(priority) || null })}
          error={error("priority")}
        />
        <DurationInput
          label={t("target.queueTimeout")}
          placeholder={formatDuration(choices.deviceSettings.queueTimeout)}
          value={target.queueTimeout}
          onChange={(queueTimeout) => change({ queueTimeout })}
          error={error("queueTimeout")}
        />
      </SimpleGrid>
    </>
  );
}
