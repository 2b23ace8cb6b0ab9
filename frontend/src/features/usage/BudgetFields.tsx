import { SimpleGrid } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { LimitInput } from "@/ui/LimitInput";
import { useMoney } from "./useMoney";

const fields = ["maxTokensPerRun", "maxCostPerRun", "maxTokensPerMonth", "maxCostPerMonth"] as const;

/** A schedule's budgets, in its editor. */
export default function BudgetFields({ input, onChange, errors }: EditorSectionProps) {
  const { t } = useTranslation("usage");
  const { currency } = useMoney();
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      {fields.map((field) => (
        <LimitInput
          key={field}
          label={t(`policy.${field}`, { currency })}
          whole={!field.includes("Cost")}
          value={input.policy?.[field] ?? undefined}
          error={errors[`policy.${field}`]}
          onChange={(limit) => onChange({ policy: { [field]: limit } })}
        />
      ))}
    </SimpleGrid>
  );
}
