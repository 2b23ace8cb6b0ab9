import { createFileRoute } from "@tanstack/react-router";
import { DashboardEditor } from "@/features/dashboards/DashboardEditor";

export const Route = createFileRoute("/_app/dashboards/new")({ component: () => <DashboardEditor /> });
