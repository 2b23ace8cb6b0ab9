import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { FieldErrors } from "@/lib/errors";
import { errorUnder } from "@/lib/errors";
import type { Named } from "@/lib/options";
import { Choice } from "@/ui/Choice";
import { TextLink } from "@/ui/links";

interface TargetChoiceProps {
  /** The file of its strings. */
  subject: "flows" | "dashboards";
  options: readonly Named[] | undefined;
  value: string | null;
  onChange(id: string): void;
  errors: FieldErrors;
}

/** Picks the flow or the dashboard that a schedule runs, with a link to make a new one. */
export function TargetChoice({ subject, errors, ...choice }: TargetChoiceProps) {
  const { t } = useTranslation(subject);
  return (
    <Choice
      {...choice}
      label={t("one")}
      error={errorUnder(errors, "target")}
      description={
        <Text span inherit>
          {t("targetHint")}{" "}
          <TextLink to={`/${subject}/new`} underline="always">
            {t("new")}
          </TextLink>
        </Text>
      }
    />
  );
}
