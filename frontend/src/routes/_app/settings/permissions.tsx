import { createFileRoute } from "@tanstack/react-router";
import { PermissionsPage } from "@/features/people/PermissionsPage";

export const Route = createFileRoute("/_app/settings/permissions")({ component: PermissionsPage });
