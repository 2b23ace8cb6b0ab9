import { createFileRoute } from "@tanstack/react-router";
import { DashboardPage } from "@/features/dashboards/DashboardPage";

export const Route = createFileRoute("/_app/dashboards/$dashboardId")({ component: DashboardPage });
