import { createFileRoute } from "@tanstack/react-router";
import { VariablesPage } from "@/features/variables/VariablesPage";

export const Route = createFileRoute("/_app/variables")({ component: VariablesPage });
