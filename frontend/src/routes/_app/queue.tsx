import { createFileRoute } from "@tanstack/react-router";
import { QueuePage } from "@/features/executions/QueuePage";

export const Route = createFileRoute("/_app/queue")({ component: QueuePage });
