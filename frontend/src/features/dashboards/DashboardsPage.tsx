import { IconLayoutDashboard } from "@tabler/icons-react";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { TargetListPage } from "@/features/targets/TargetListPage";

const List = graphql(`
  query Dashboards {
    rows: dashboards { id name description canEdit updatedAt owner { name } }
    viewer { account { permissions { access: dashboards } } }
  }
`);
const Delete = graphql(`mutation DeleteDashboard($id: ID!) { deleteDashboard(id: $id) }`);

export function DashboardsPage() {
  return (
    <TargetListPage
      subject="dashboards"
      icon={IconLayoutDashboard}
      query={useQuery({ query: List })}
      linkTo={(dashboardId) => ({ to: "/dashboards/$dashboardId", params: { dashboardId } })}
      onDelete={useAction(Delete, { mayStopSchedules: true }).run}
    />
  );
}
