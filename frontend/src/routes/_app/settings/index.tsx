import { createFileRoute } from "@tanstack/react-router";
import { FirstSettingsPage } from "@/app/SettingsLayout";

export const Route = createFileRoute("/_app/settings/")({ component: FirstSettingsPage });
