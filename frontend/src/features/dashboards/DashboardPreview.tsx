import { Paper, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { Values } from "@/features/parameters/values";
import { PanelPreview } from "./PanelPreview";
import { DashboardFields } from "./values";

const Previewed = graphql(`query PreviewedDashboard($id: ID!) { dashboard(id: $id) { ...DashboardFields } }`, [
  DashboardFields,
]);

/** A dashboard's panels with the given parameters, once typing pauses. */
export function DashboardPreview({ id, parameters }: { id: string; parameters: Values }) {
  const [{ data }] = useQuery({ query: Previewed, variables: { id } });
  const [settled] = useDebouncedValue(JSON.stringify(parameters), 500);
  const dashboard = data?.dashboard;
  return dashboard?.panels.map((panel, index) => (
    <Paper key={index} withBorder p="sm">
      <Text size="sm" fw={550}>
        {panel.title.replace(/\{\{\s*params\.(.+?)\s*\}\}/g, (_, name: string) => String(parameters[name] ?? ""))}
      </Text>
      <PanelPreview panel={panel} timeRange={dashboard.timeRange} parameters={JSON.parse(settled)} />
    </Paper>
  ));
}
