import { createFileRoute } from "@tanstack/react-router";
import { text } from "@/lib/search";
import { NewSchedulePage } from "@/screens/schedule-editor/NewSchedulePage";

export const Route = createFileRoute("/_app/scheduler/new")({
  validateSearch: (search): { target?: string; targetId?: string } => ({
    target: text(search.target),
    targetId: text(search.targetId),
  }),
  remountDeps: ({ search }) => search,
  component: NewSchedulePage,
});
