import { Radio, Stack, Switch } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps } from "@/features/schedules/editor/types";
import { does } from "@/features/targets/kinds";
import { Section } from "@/ui/Section";

const autonomies = ["READ_ONLY", "ASK", "FULL"] as const;

export default function SupervisionSection({ input, onChange, targetKind }: EditorSectionProps) {
  const { t } = useTranslation("agents");
  return (
    <Section title={t("supervision.title")}>
      <Radio.Group
        label={t("supervision.autonomy")}
        description={t("supervision.autonomyHint")}
        value={input.autonomy ?? null}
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
      {does(targetKind, "tools") &&
        (["completenessCheck", "memory"] as const).map((field) => (
          <Switch
            key={field}
            label={t(`supervision.${field}`)}
            description={t(`supervision.${field}Hint`)}
            checked={input[field] ?? false}
            onChange={(event) => onChange({ [field]: event.currentTarget.checked })}
          />
        ))}
    </Section>
  );
}
