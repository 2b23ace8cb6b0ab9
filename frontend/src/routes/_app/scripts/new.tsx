import { createFileRoute } from "@tanstack/react-router";
import { NewScriptPage } from "@/features/scripts/ScriptPage";
import { text } from "@/lib/search";

export const Route = createFileRoute("/_app/scripts/new")({
  validateSearch: (search): { folder?: string } => ({ folder: text(search.folder) }),
  component: NewScriptPage,
});
