import { Switch, Text } from "@mantine/core";
import { IconCalendarPlus, IconPlus, IconRobot, IconTrash } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { useCreateBlocked } from "@/api/permissions";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { keysOf } from "@/lib/search";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { AgentsQuery, UpdateAgent } from "./queries";

const DeleteAgent = graphql(`mutation DeleteAgent($id: ID!) { deleteAgent(id: $id) }`);

type Agent = ResultOf<typeof AgentsQuery>["agents"][number];

export function AgentsPage() {
  const { t } = useTranslation("agents");
  const navigate = useNavigate();
  const query = useQuery({ query: AgentsQuery });
  const update = useAction(UpdateAgent, { mayStopSchedules: true });
  const remove = useAction(DeleteAgent, { mayStopSchedules: true });
  const blocked = useCreateBlocked("agents");

  async function askToDelete({ id, name }: Agent) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }

  function toolsOf(agent: Agent) {
    const has = {
      databases: agent.databaseIds.length,
      knowledge: agent.knowledgeBaseIds.length,
      mcp: agent.mcpServerIds.length,
      web: agent.webFetch,
      charts: agent.charts,
      schedules: agent.scheduleCreate,
    };
    const tools = keysOf(has).filter((tool) => has[tool]);
    return tools.map((tool) => t(`tools.${tool}`)).join(", ") || t("none");
  }

  const create = blocked ? (
    <Text size="sm" c="dimmed">
      {blocked}
    </Text>
  ) : (
    <ButtonLink to="/agents/new" leftSection={<IconPlus size={16} aria-hidden />}>
      {t("new")}
    </ButtonLink>
  );
  return (
    <Page title={t("title")} description={t("intro")} actions={Boolean(query[0].data?.agents.length) && create}>
      <QueryState query={query}>
        {({ agents }) => (
          <DataTable
            label={t("title")}
            rows={agents}
            empty={<EmptyState icon={IconRobot} title={t("empty")} description={t("emptyHint")} action={create} />}
            columns={[
              {
                header: t("on"),
                width: 56,
                cell: ({ id, name, enabled, canEdit }) => (
                  <Switch
                    aria-label={t("switch", { name })}
                    checked={enabled}
                    disabled={!canEdit}
                    onChange={() => update.run({ id, input: { enabled: !enabled } })}
                  />
                ),
              },
              {
                header: t("name"),
                cell: ({ id, name, description }) => (
                  <NameCell
                    name={
                      <TextLink to="/agents/$agentId" params={{ agentId: id }}>
                        {name}
                      </TextLink>
                    }
                    detail={description}
                  />
                ),
              },
              {
                header: t("model"),
                visibleFrom: "sm",
                cell: ({ model }) =>
                  model?.name ?? (
                    <Text span inherit c="dimmed">
                      {t("modelHidden")}
                    </Text>
                  ),
              },
              { header: t("tools.title"), visibleFrom: "md", cell: toolsOf },
              { header: t("owner"), visibleFrom: "md", cell: ({ owner }) => owner.name },
            ]}
            actions={(agent) => (
              <>
                <IconButton
                  icon={IconCalendarPlus}
                  label={t("scheduleNamed", { name: agent.name })}
                  onClick={() => navigate({ to: "/scheduler/new", search: { target: "AGENT", targetId: agent.id } })}
                />
                <ShareButton compact resourceId={agent.id} name={agent.name} />
                <IconButton
                  icon={IconTrash}
                  label={t("deleteNamed", { name: agent.name })}
                  disabledReason={agent.canEdit ? null : t("readOnly")}
                  onClick={() => askToDelete(agent)}
                />
              </>
            )}
          />
        )}
      </QueryState>
    </Page>
  );
}
