import { createFileRoute } from "@tanstack/react-router";
import { AgentPage } from "@/features/agents/AgentPage";

export const Route = createFileRoute("/_app/agents/$agentId")({
  remountDeps: ({ params }) => params,
  component: AgentPage,
});
