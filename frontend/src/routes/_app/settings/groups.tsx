import { createFileRoute } from "@tanstack/react-router";
import { GroupsPage } from "@/features/people/GroupsPage";

export const Route = createFileRoute("/_app/settings/groups")({ component: GroupsPage });
