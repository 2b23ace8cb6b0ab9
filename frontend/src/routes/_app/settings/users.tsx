import { createFileRoute } from "@tanstack/react-router";
import { UsersPage } from "@/features/people/UsersPage";
import { oneOf, text } from "@/lib/search";

interface UsersSearch {
  q?: string;
  group?: string;
  unit?: string;
  state?: "enabled" | "disabled";
}

export const Route = createFileRoute("/_app/settings/users")({
  validateSearch: (search): UsersSearch => ({
    q: text(search.q),
    group: text(search.group),
    unit: text(search.unit),
    state: oneOf(search.state, ["enabled", "disabled"]),
  }),
  component: UsersPage,
});
