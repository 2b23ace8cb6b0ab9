import { SimpleGrid, TextInput } from "@mantine/core";
import { t } from "i18next";
import { useState } from "react";
import { confirm } from "@/ui/ConfirmDialog";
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

/** Asks for the values of one run. It resolves to those that were changed, or to null if the user backs out. */
export async function askParameters(name: string, stored: unknown): Promise<Values | null> {
  const before: Values = Object.fromEntries(entriesOf(stored));
  let after = before;
  function Fields() {
    const [values, setValues] = useState(before);
    function change(typed: Values) {
      after = typed;
      setValues(typed);
    }
    return <ParameterFields names={Object.keys(before)} values={values} onChange={change} />;
  }
  const sure = await confirm({
    title: name,
    message: <Fields />,
    confirmLabel: t("schedules:action.runNow"),
    danger: false,
  });
  const changed = Object.keys(before).filter((key) => (after[key] ?? "") !== (before[key] ?? ""));
  return sure ? Object.fromEntries(changed.map((key) => [key, after[key] ?? ""])) : null;
}
