import { createFileRoute } from "@tanstack/react-router";
import { FlowEditor } from "@/features/flows/FlowEditor";

export const Route = createFileRoute("/_app/flows/new")({ component: () => <FlowEditor /> });
