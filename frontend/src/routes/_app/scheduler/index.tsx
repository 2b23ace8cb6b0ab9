import { createFileRoute } from "@tanstack/react-router";
import { SchedulerPage } from "@/features/schedules/SchedulerPage";
import { parseSchedulerSearch } from "@/features/schedules/search";

export const Route = createFileRoute("/_app/scheduler/")({
  validateSearch: parseSchedulerSearch,
  component: SchedulerPage,
});
