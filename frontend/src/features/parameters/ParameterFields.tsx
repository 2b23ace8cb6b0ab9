import { SimpleGrid, Stack, TextInput } from "@mantine/core";
import { t } from "i18next";
import { Suspense, useState } from "react";
import { confirm } from "@/ui/ConfirmDialog";
import { RowChoice } from "./RowChoice";
import { entriesOf, typedValue, type Values } from "./values";

interface ParameterFieldsProps {
  names: string[];
  values: Values;
  /** A field that is emptied has no value. */
  onChange(values: Values): void;
}

export function ParameterFields({ names, values, onChange }: ParameterFieldsProps) {
  return (
    <SimpleGrid type="container" cols={{ base: 1, "420px": 2 }} spacing="sm">
      {names.map((name) => (
        <TextInput
          key={name}
          label={name}
          value={String(values[name] ?? "")}
          onChange={({ currentTarget: { value } }) => {
            const { [name]: _, ...others } = values;
            onChange(value === "" ? others : { ...values, [name]: typedValue(value) });
          }}
        />
      ))}
    </SimpleGrid>
  );
}

/**
 * Asks for the values of one run, and for its rows if `audienceOf` names a schedule with an audience.
 * It resolves to the values that were changed or chosen, or to null if the user backs out.
 */
export async function askParameters(name: string, stored: unknown, audienceOf?: string): Promise<Values | null> {
  const before: Values = Object.fromEntries(entriesOf(stored));
  let after = before;
  let choice: Values = {};
  function Fields() {
    const [values, setValues] = useState(before);
    function change(typed: Values) {
      after = typed;
      setValues(typed);
    }
    function choose(chosen: Values) {
      choice = chosen;
    }
    return (
      <Stack gap="sm">
        {audienceOf && (
          <Suspense>
            <RowChoice scheduleId={audienceOf} onChange={choose} />
          </Suspense>
        )}
        <ParameterFields names={Object.keys(before)} values={values} onChange={change} />
      </Stack>
    );
  }
  const sure = await confirm({
    title: name,
    message: <Fields />,
    confirmLabel: t("schedules:action.runNow"),
    danger: false,
  });
  const changed = Object.keys(before).filter((key) => (after[key] ?? "") !== (before[key] ?? ""));
  return sure ? { ...Object.fromEntries(changed.map((key) => [key, after[key] ?? ""])), ...choice } : null;
}
