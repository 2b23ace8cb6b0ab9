import { createFileRoute } from "@tanstack/react-router";
import { ScriptsPage } from "@/features/scripts/ScriptsPage";
import { text } from "@/lib/search";

export const Route = createFileRoute("/_app/scripts/")({
  validateSearch: (search): { folder?: string; q?: string } => ({ folder: text(search.folder), q: text(search.q) }),
  component: ScriptsPage,
});
