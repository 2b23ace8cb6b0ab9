import { Button, Group } from "@mantine/core";
import { useTranslation } from "react-i18next";

interface VariableButtonsProps {
  label: string;
  names: string[];
  onPick(name: string): void;
}

/** A button for each variable that a field may use. */
export function VariableButtons({ label, names, onPick }: VariableButtonsProps) {
  return (
    <Group gap={4} role="group" aria-label={label}>
      {names.map((name) => (
        <Button
          key={name}
          variant="light"
          color="gray"
          size="compact-xs"
          ff="monospace"
          fw={400}
          onClick={() => onPick(name)}
        >
          {name}
        </Button>
      ))}
    </Group>
  );
}

interface AppendVariableProps {
  names: string[];
  /** The field's text, to the end of which a click adds the variable. */
  value: string | null | undefined;
  onChange(value: string): void;
  /** Without braces, for an expression. */
  bare?: boolean;
}

/** Buttons that add a variable to the end of a field. */
export function AppendVariable({ names, value, onChange, bare }: AppendVariableProps) {
  const { t } = useTranslation("targets");

  function append(name: string) {
    const text = value ?? "";
    const needsSpace = /[\w}.:,]$/.test(text);
    const variable = bare ? name : `{{${name}}}`;
    onChange(needsSpace ? `${text} ${variable}` : text + variable);
  }

  return <VariableButtons label={t("addVariable")} names={names} onPick={append} />;
}
