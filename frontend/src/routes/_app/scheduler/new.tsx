import { createFileRoute } from "@tanstack/react-router";
import { NewSchedulePage } from "@/features/schedules/editor/NewSchedulePage";
import { text } from "@/lib/search";

export const Route = createFileRoute("/_app/scheduler/new")({
  validateSearch: (search): { target?: string; targetId?: string } => ({
    target: text(search.target),
    targetId: text(search.targetId),
  }),
  remountDeps: ({ search }) => search,
  component: NewSchedulePage,
});
