import { createFileRoute } from "@tanstack/react-router";
import { KnowledgeBasePage } from "@/features/knowledge/KnowledgeBasePage";

export const Route = createFileRoute("/_app/knowledge/$baseId")({
  remountDeps: ({ params }) => params,
  component: KnowledgeBasePage,
});
