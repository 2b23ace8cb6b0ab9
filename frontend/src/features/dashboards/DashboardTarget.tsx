import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { Choice } from "@/features/targets/Choice";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { TextLink } from "@/ui/links";

const Choices = graphql(`query DashboardChoices { dashboards { id name } }`);

export default function DashboardTarget({ value, onChange, errors }: TargetFormProps) {
  const { t } = useTranslation("dashboards");
  const [{ data }] = useQuery({ query: Choices });
  return (
    <Choice
      label={t("one")}
      options={data?.dashboards}
      value={value && "dashboardId" in value ? value.dashboardId : null}
      onChange={(dashboardId) => onChange(dashboardId ? { dashboardId } : null)}
      error={errorUnder(errors, "target")}
      description={
        <Text span inherit>
          {t("targetHint")}{" "}
          <TextLink to="/dashboards/new" underline="always">
            {t("new")}
          </TextLink>
        </Text>
      }
    />
  );
}
