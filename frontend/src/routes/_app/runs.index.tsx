import { createFileRoute } from "@tanstack/react-router";
import { RunsPage } from "@/features/runs/RunsPage";
import { parseRunsSearch } from "@/features/runs/search";

export const Route = createFileRoute("/_app/runs/")({ validateSearch: parseRunsSearch, component: RunsPage });
