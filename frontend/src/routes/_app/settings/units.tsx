import { createFileRoute } from "@tanstack/react-router";
import { UnitsPage } from "@/features/people/UnitsPage";

export const Route = createFileRoute("/_app/settings/units")({ component: UnitsPage });
