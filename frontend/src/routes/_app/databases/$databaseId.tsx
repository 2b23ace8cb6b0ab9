import { createFileRoute } from "@tanstack/react-router";
import { QueryChart } from "@/features/dashboards/QueryChart";
import { DatabasePage } from "@/features/databases/DatabasePage";

export const Route = createFileRoute("/_app/databases/$databaseId")({
  remountDeps: ({ params }) => params,
  component: () => <DatabasePage NextSteps={QueryChart} />,
});
