import { createFileRoute } from "@tanstack/react-router";
import { NewSchedulePage } from "@/features/schedules/editor/NewSchedulePage";
import { text } from "@/lib/search";

export const Route = createFileRoute("/_app/scheduler/new")({
  validateSearch: (search): { start?: string; target?: string; targetId?: string } => ({
    start: text(search.start),
    target: text(search.target),
    targetId: text(search.targetId),
  }),
  component: NewSchedulePage,
});
