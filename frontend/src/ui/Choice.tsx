import { Select, type SelectProps } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { optionsOf } from "@/lib/options";

interface ChoiceProps extends Pick<SelectProps, "label" | "description" | "error" | "placeholder" | "clearable"> {
  /** Absent while they load. */
  options: readonly { id: string; name: string }[] | undefined;
  value?: string | null;
  /** Gets an empty id when the choice is cleared. */
  onChange(id: string): void;
}

/** Picks a thing by its name. A stored one that the user cannot read stays chosen, and says so. */
export function Choice({ options, value, onChange, ...select }: ChoiceProps) {
  const { t } = useTranslation("targets");
  const data = optionsOf(options);
  if (options && value && !options.some(({ id }) => id === value)) data.push({ value, label: t("unavailable") });
  return (
    <Select
      data={data}
      value={value || null}
      onChange={(id) => onChange(id ?? "")}
      searchable
      allowDeselect={false}
      nothingFoundMessage={t("nothingToChoose")}
      {...select}
    />
  );
}
