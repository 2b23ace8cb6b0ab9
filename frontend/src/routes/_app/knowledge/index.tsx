import { createFileRoute } from "@tanstack/react-router";
import { KnowledgeBasesPage } from "@/features/knowledge/KnowledgeBasesPage";

export const Route = createFileRoute("/_app/knowledge/")({ component: KnowledgeBasesPage });
