import { type FragmentOf, graphql, type Schema } from "@/api/graphql";

export const DashboardFields = graphql(`
  fragment DashboardFields on Dashboard {
    id revision name description canEdit timeRange summaryModelId panelTimeout linkDays
    panels { title kind databaseId query text unit wide formats { column style decimals } }
  }
`);

export const CreateDashboard = graphql(
  `mutation CreateDashboard($input: CreateDashboardInput!) { saved: createDashboard(input: $input) { id } }`,
);
export const StoredDashboard = graphql(
  `query StoredDashboard($id: ID!) { dashboard(id: $id) { ...DashboardFields } }`,
  [DashboardFields],
);
export const UpdateDashboard = graphql(
  `mutation UpdateDashboard($id: ID!, $input: UpdateDashboardInput!) { saved: updateDashboard(id: $id, input: $input) { id revision stoppedSchedules { name ownerName } } }`,
);

export type Dashboard = FragmentOf<typeof DashboardFields>;
export type Panel = Dashboard["panels"][number];
export type TimeRange = Schema<"DashboardRange">;

export const timeRanges: TimeRange[] = [
  "TODAY",
  "YESTERDAY",
  "LAST_7_DAYS",
  "LAST_30_DAYS",
  "LAST_90_DAYS",
  "LAST_WEEK",
  "THIS_MONTH",
  "LAST_MONTH",
  "LAST_QUARTER",
  "THIS_YEAR",
];

export const chartKinds: Panel["kind"][] = ["BAR", "GROUPED_BAR", "LINE", "PIE", "SCATTER", "HEATMAP", "HISTOGRAM"];

export const panelKinds: Panel["kind"][] = ["NUMBER", "TABLE", ...chartKinds, "TEXT"];

export function valuesOf(dashboard?: Dashboard) {
  return {
    name: dashboard?.name ?? "",
    description: dashboard?.description ?? "",
    timeRange: dashboard?.timeRange ?? "LAST_7_DAYS",
    summaryModelId: dashboard?.summaryModelId ?? "",
    panelTimeout: dashboard?.panelTimeout ?? 30_000,
    linkDays: dashboard?.linkDays ?? 30,
    panels: dashboard?.panels ?? [],
  };
}

export function blankPanel(databaseId: string): Panel {
  return { title: "", kind: "NUMBER", databaseId, query: "", text: "", unit: "", wide: false, formats: [] };
}

/** Leaves out what was typed for another kind of panel. */
export function tidy(panel: Panel): Panel {
  if (panel.kind === "TEXT") return { ...panel, databaseId: null, query: null, unit: null, formats: [] };
  return { ...panel, text: null, unit: panel.kind === "NUMBER" ? panel.unit : null };
}
