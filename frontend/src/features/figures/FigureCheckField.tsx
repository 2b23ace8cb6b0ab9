import { NativeSelect } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { oneOf } from "@/lib/search";

const checks = ["REPAIR", "MARK", "HOLD", "OFF"] as const;

export default function FigureCheckField({ input, onChange }: EditorSectionProps) {
  const { t } = useTranslation("figures");
  const value = input.figureCheck ?? "REPAIR";
  return (
    <NativeSelect
      label={t("check.label")}
      description={t(`check.${value}Hint`)}
      data={checks.map((check) => ({ value: check, label: t(`check.${check}`) }))}
      value={value}
      onChange={(event) => onChange({ figureCheck: oneOf(event.currentTarget.value, checks) })}
    />
  );
}
