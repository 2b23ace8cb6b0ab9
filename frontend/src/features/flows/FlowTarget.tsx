import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { Choice } from "@/features/targets/Choice";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { TextLink } from "@/ui/links";

const Choices = graphql(`query FlowChoices { flows { id name } }`);

export default function FlowTarget({ value, onChange, errors }: TargetFormProps) {
  const { t } = useTranslation("flows");
  const [{ data }] = useQuery({ query: Choices });
  return (
    <Choice
      label={t("one")}
      options={data?.flows}
      value={value && "flowId" in value ? value.flowId : null}
      onChange={(flowId) => onChange(flowId ? { flowId } : null)}
      error={errorUnder(errors, "target")}
      description={
        <Text span inherit>
          {t("targetHint")}{" "}
          <TextLink to="/flows/new" underline="always">
            {t("new")}
          </TextLink>
        </Text>
      }
    />
  );
}
