import { createFileRoute } from "@tanstack/react-router";
import { UsagePage } from "@/features/usage/UsagePage";

export const Route = createFileRoute("/_app/usage")({
  validateSearch: ({ month }): { month?: string } => ({
    month: typeof month === "string" && /^\d{4}-(0[1-9]|1[0-2])$/.test(month) ? month : undefined,
  }),
  component: UsagePage,
});
