import { useNavigate, useSearch } from "@tanstack/react-router";
import type { SchedulerSearch } from "./search";

/** The scheduler's URL state, and a function that changes a part of it. `replace` adds no step to the history. */
export function useSchedulerSearch() {
  const search = useSearch({ from: "/_app/scheduler/" });
  const navigate = useNavigate({ from: "/scheduler/" });
  const change = (patch: SchedulerSearch, replace = false) =>
    navigate({ search: (old) => ({ ...old, ...patch }), replace, resetScroll: false });
  return [search, change] as const;
}
