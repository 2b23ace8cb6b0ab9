import { Radio, Stack, Switch } from "@mantine/core";
import { useEffect, useEffectEvent } from "react";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps } from "@/features/schedules/editor/types";
import { Section } from "@/ui/Section";
import { useRoutine } from "./useRoutine";

const autonomies = ["READ_ONLY", "ASK", "FULL"] as const;

export default function SupervisionSection({ scheduleId, value, onChange }: EditorSectionProps) {
  const { t } = useTranslation("agents");
  const stored = useRoutine(scheduleId);

  // The API's defaults are the cheap ones; someone at the editor gets the careful ones.
  const suggest = useEffectEvent(() =>
    onChange({
      autonomy: value.autonomy ?? "ASK",
      completenessCheck: value.completenessCheck ?? true,
      memory: value.memory ?? true,
    }),
  );
  useEffect(() => {
    if (!scheduleId) suggest();
  }, [scheduleId]);

  return (
    <Section title={t("supervision.title")}>
      <Radio.Group
        label={t("supervision.autonomy")}
        description={t("supervision.autonomyHint")}
        value={value.autonomy ?? stored?.autonomy ?? null}
        onChange={(picked) => onChange({ autonomy: autonomies.find((autonomy) => autonomy === picked) })}
      >
        <Stack gap="xs" my="xs">
          {autonomies.map((autonomy) => (
            <Radio
              key={autonomy}
              value={autonomy}
              label={t(`autonomy.${autonomy}`)}
              description={t(`autonomy.${autonomy}Hint`)}
            />
          ))}
        </Stack>
      </Radio.Group>
      {(["completenessCheck", "memory"] as const).map((field) => (
        <Switch
          key={field}
          label={t(`supervision.${field}`)}
          description={t(`supervision.${field}Hint`)}
          checked={value[field] ?? stored?.[field] ?? false}
          onChange={(event) => onChange({ [field]: event.currentTarget.checked })}
        />
      ))}
    </Section>
  );
}
