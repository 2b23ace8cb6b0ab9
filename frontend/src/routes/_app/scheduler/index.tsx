import { createFileRoute } from "@tanstack/react-router";
import { SchedulerPage } from "@/screens/scheduler/SchedulerPage";
import { parseSchedulerSearch } from "@/screens/scheduler/search";

export const Route = createFileRoute("/_app/scheduler/")({
  // Nearly every visit starts here, so it is part of the first script.
  codeSplitGroupings: [],
  validateSearch: parseSchedulerSearch,
  component: SchedulerPage,
});
