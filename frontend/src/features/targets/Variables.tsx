import { Button, Group } from "@mantine/core";
import { useTranslation } from "react-i18next";

interface VariablesProps {
  names: string[];
  /** The field's text, to the end of which a click adds the variable. */
  value: string | null | undefined;
  onChange(value: string): void;
  /** Without braces, for an expression. */
  bare?: boolean;
}

/** The variables that a field may use. */
export function Variables({ names, value, onChange, bare }: VariablesProps) {
  const { t } = useTranslation("targets");
  const text = value ?? "";
  return (
    <Group gap={4} role="group" aria-label={t("addVariable")}>
      {names.map((name) => (
        <Button
          key={name}
          variant="light"
          color="gray"
          size="compact-xs"
          ff="monospace"
          fw={400}
          onClick={() => onChange(`${text}${/[\w}.:,]$/.test(text) ? " " : ""}${bare ? name : `{{${name}}}`}`)}
        >
          {name}
        </Button>
      ))}
    </Group>
  );
}
