import { useParams } from "@tanstack/react-router";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { NotFound } from "@/ui/Fallbacks";
import { QueryState } from "@/ui/QueryState";
import { DashboardEditor } from "./DashboardEditor";
import { DashboardFields } from "./values";

const DashboardQuery = graphql(`query Dashboard($id: ID!) { dashboard(id: $id) { ...DashboardFields } }`, [
  DashboardFields,
]);

export function DashboardPage() {
  const { dashboardId } = useParams({ from: "/_app/dashboards/$dashboardId" });
  const query = useQuery({ query: DashboardQuery, variables: { id: dashboardId } });
  return (
    <QueryState query={query}>
      {({ dashboard }) => (dashboard ? <DashboardEditor key={dashboard.id} dashboard={dashboard} /> : <NotFound />)}
    </QueryState>
  );
}
