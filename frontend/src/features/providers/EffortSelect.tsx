import { NativeSelect } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { clampEffort, type Effort } from "./effort";

interface EffortSelectProps {
  label?: string;
  description?: ReactNode;
  offered: readonly Effort[];
  value: Effort;
  /** What Auto comes to. */
  auto?: string;
  disabled?: boolean;
  onChange(value: Effort): void;
}

/** Lists only what the model offers. */
export function EffortSelect({ label, description, offered, value, auto, disabled, onChange }: EffortSelectProps) {
  const { t } = useTranslation("providers");
  const levels: Effort[] = ["AUTO", ...offered];
  return (
    <NativeSelect
      label={label ?? t("effort.label")}
      description={offered.length === 0 ? t("effort.notOffered") : description}
      disabled={disabled || offered.length === 0}
      data={levels.map((level) => ({
        value: level,
        label: [t(`effort.${level}`), level === "AUTO" && auto].filter(Boolean).join(" · "),
      }))}
      value={clampEffort(value, offered)}
      onChange={(event) => onChange(levels[event.currentTarget.selectedIndex] ?? "AUTO")}
    />
  );
}
