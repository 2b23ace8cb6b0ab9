import { createFileRoute } from "@tanstack/react-router";
import { AgentEditor } from "@/features/agents/AgentEditor";

export const Route = createFileRoute("/_app/agents/new")({ component: AgentEditor });
