import { createFileRoute } from "@tanstack/react-router";
import { AlertSettingsPage } from "@/features/inbox/AlertSettingsPage";

export const Route = createFileRoute("/_app/settings/alerts")({ component: AlertSettingsPage });
