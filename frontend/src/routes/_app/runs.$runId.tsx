import { createFileRoute } from "@tanstack/react-router";
import { RunPage } from "@/screens/run/RunPage";

export const Route = createFileRoute("/_app/runs/$runId")({ remountDeps: ({ params }) => params, component: RunPage });
