import { Radio, Stack, Switch } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { EditorSectionProps } from "@/features/schedules/editorSection";

import { Section } from "@/ui/Section";

const autonomies = ["READ_ONLY", "ASK", "FULL"] as const;

interface SupervisionSectionProps extends EditorSectionProps {
  /** Whether the target is an agent, which also has a completeness check and a memory. */
  usesTools: boolean;
}

export default function SupervisionSection({ input, onChange, usesTools }: SupervisionSectionProps) {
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
      {usesTools &&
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
