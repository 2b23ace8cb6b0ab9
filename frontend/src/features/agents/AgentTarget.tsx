import { Alert, Input, Select, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { ButtonLink } from "@/ui/links";
import { Loading, QueryState } from "@/ui/QueryState";
import { AgentsQuery } from "./queries";

export default function AgentTarget({ value, onChange, errors }: TargetFormProps) {
  const { t } = useTranslation("agents");
  const query = useQuery({ query: AgentsQuery });
  const chosen = value && "agentId" in value ? value.agentId : null;
  const error = errorUnder(errors, "target");
  return (
    <QueryState query={query} skeleton={<Loading rows={1} />}>
      {({ agents }) =>
        agents.length === 0 && !chosen ? (
          <Input.Wrapper error={error}>
            <Alert color="orange" title={t("empty")} mb={error ? 4 : 0}>
              <Text size="sm">{t("emptyHint")}</Text>
              <ButtonLink to="/agents/new" variant="default" size="xs" mt="xs">
                {t("new")}
              </ButtonLink>
            </Alert>
          </Input.Wrapper>
        ) : (
          <Select
            label={t("agent")}
            placeholder={t(chosen ? "tools.hidden" : "choose")}
            searchable
            allowDeselect={false}
            data={agents.map(({ id, name, enabled }) => ({
              value: id,
              label: enabled ? name : t("offNamed", { name }),
            }))}
            value={chosen}
            onChange={(agentId) => agentId && onChange({ agentId })}
            error={error}
          />
        )
      }
    </QueryState>
  );
}
