import { IconLayoutDashboard, IconPlus, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useTargetColumns } from "@/features/targets/columns";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";

const List = graphql(`
  query Dashboards {
    dashboards { id name description canEdit updatedAt owner { name } }
    viewer { account { permissions { dashboards } } }
  }
`);
const Delete = graphql(`mutation DeleteDashboard($id: ID!) { deleteDashboard(id: $id) }`);

export function DashboardsPage() {
  const { t } = useTranslation("dashboards");
  const query = useQuery({ query: List });
  const remove = useAction(Delete);
  const columns = useTargetColumns<ResultOf<typeof List>["dashboards"][number]>();
  const create = query[0].data?.viewer?.account?.permissions.dashboards === "WRITE" && (
    <ButtonLink to="/dashboards/new" leftSection={<IconPlus size={16} aria-hidden />}>
      {t("new")}
    </ButtonLink>
  );

  async function ask({ id, name }: { id: string; name: string }) {
    if (await confirm({ title: t("deleteTitle", { name }), message: t("deleteMessage") })) await remove.run({ id });
  }

  return (
    <Page title={t("title")} description={t("about")} actions={Boolean(query[0].data?.dashboards.length) && create}>
      <QueryState query={query}>
        {({ dashboards }) => (
          <DataTable
            label={t("title")}
            rows={dashboards}
            columns={[
              {
                header: t("name"),
                cell: ({ id, name, description }) => (
                  <NameCell
                    name={
                      <TextLink to="/dashboards/$dashboardId" params={{ dashboardId: id }}>
                        {name}
                      </TextLink>
                    }
                    detail={description}
                  />
                ),
              },
              ...columns,
            ]}
            actions={(row) =>
              row.canEdit && <IconButton icon={IconTrash} label={t("delete")} onClick={() => ask(row)} />
            }
            empty={
              <EmptyState
                icon={IconLayoutDashboard}
                title={t("empty")}
                description={t(create ? "emptyHint" : "emptyReadOnly")}
                action={create}
              />
            }
          />
        )}
      </QueryState>
    </Page>
  );
}
