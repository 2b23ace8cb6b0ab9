import { createFileRoute } from "@tanstack/react-router";
import { BudgetsPage } from "@/features/usage/BudgetsPage";

export const Route = createFileRoute("/_app/settings/budgets")({ component: BudgetsPage });
