import { createFileRoute } from "@tanstack/react-router";
import { FlowsPage } from "@/features/flows/FlowsPage";

export const Route = createFileRoute("/_app/flows/")({ component: FlowsPage });
