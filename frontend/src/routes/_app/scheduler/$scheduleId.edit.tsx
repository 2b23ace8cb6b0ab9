import { createFileRoute } from "@tanstack/react-router";
import { EditSchedulePage } from "@/screens/schedule-editor/EditSchedulePage";

export const Route = createFileRoute("/_app/scheduler/$scheduleId/edit")({
  remountDeps: ({ params }) => params,
  component: EditSchedulePage,
});
