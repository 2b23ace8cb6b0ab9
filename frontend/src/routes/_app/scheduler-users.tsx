import { createFileRoute } from "@tanstack/react-router";
import { SchedulerUsersPage } from "@/features/scheduler-users/SchedulerUsersPage";

export const Route = createFileRoute("/_app/scheduler-users")({ component: SchedulerUsersPage });
