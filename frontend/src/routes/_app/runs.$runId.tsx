import { createFileRoute } from "@tanstack/react-router";
import { RunPage } from "@/features/runs/RunPage";

export const Route = createFileRoute("/_app/runs/$runId")({ remountDeps: ({ params }) => params, component: RunPage });
