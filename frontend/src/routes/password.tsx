import { createFileRoute } from "@tanstack/react-router";
import { LinkPage } from "@/features/session/LinkPage";

export const Route = createFileRoute("/password")({ component: LinkPage });
