import { createFileRoute } from "@tanstack/react-router";
import { AuditPage } from "@/features/audit/AuditPage";
import { text } from "@/lib/search";

export const Route = createFileRoute("/_app/settings/audit")({
  validateSearch: (search): { q?: string; from?: string; to?: string } => ({
    q: text(search.q),
    from: text(search.from),
    to: text(search.to),
  }),
  component: AuditPage,
});
