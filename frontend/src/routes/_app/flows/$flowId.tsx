import { createFileRoute } from "@tanstack/react-router";
import { FlowPage } from "@/features/flows/FlowPage";

export const Route = createFileRoute("/_app/flows/$flowId")({ component: FlowPage });
