import { createFileRoute } from "@tanstack/react-router";
import { ScriptPage } from "@/features/scripts/ScriptPage";

export const Route = createFileRoute("/_app/scripts/$scriptId")({
  remountDeps: ({ params }) => params,
  component: ScriptPage,
});
