import { Input, Paper, Stack } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { ParameterFields } from "@/features/parameters/ParameterFields";
import { entriesOf, type Values } from "@/features/parameters/values";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { errorUnder } from "@/lib/errors";
import { Disclosure } from "@/ui/Disclosure";
import { AudienceFields } from "./AudienceFields";

const Read = graphql(`query ParametersRead($id: ID!, $text: String!) { parametersRead(targetId: $id, text: $text) }`);

/** The values that the target and the messages read, and the rows that give each recipient their own. */
export default function ParametersSection(props: EditorSectionProps) {
  const { input, onChange, errors, targetKind } = props;
  const { t } = useTranslation("reports");
  const target = JSON.stringify(input.target ?? {});
  const [text] = useDebouncedValue(
    JSON.stringify([input.prompt, input.titleTemplate, input.notifications, input.audience]) + target,
    300,
  );
  const id = flowOrDashboardOf(input.target);
  const [{ data }] = useQuery({ query: Read, variables: { id, text } });
  const values: Values = Object.fromEntries(entriesOf(input.parameters));
  const names = [...new Set([...(data?.parametersRead ?? []), ...Object.keys(values)])];
  const many = Boolean(input.audience?.query || input.audienceRows);
  const faulty = ["parameters", "audience", "audienceRows"].some((path) => errorUnder(errors, path));

  return (
    <Paper withBorder px={{ base: "md", sm: "lg" }} py="md">
      <Disclosure title={t("title")} hint={t("hint")} defaultOpen={many} reveal={faulty || names.length > 0}>
        <Stack gap="md">
          <Input.Wrapper
            label={t("field.parameters")}
            labelElement="div"
            description={t(many ? "defaultsHelp" : "parametersHelp", { example: "{{params.region}}" })}
            error={errors.parameters}
          >
            <ParameterFields names={names} values={values} onChange={(parameters) => onChange({ parameters })} />
          </Input.Wrapper>
          {targetKind !== "WATCH" && <AudienceFields {...props} values={values} />}
        </Stack>
      </Disclosure>
    </Paper>
  );
}

/** The id of a target whose own templates may read parameters; empty for any other. */
function flowOrDashboardOf(target: EditorSectionProps["input"]["target"]): string {
  if (!target) return "";
  if ("flowId" in target) return target.flowId;
  if ("dashboardId" in target) return target.dashboardId;
  if ("watch" in target && target.watch.then && "flowId" in target.watch.then) return target.watch.then.flowId;
  return "";
}
