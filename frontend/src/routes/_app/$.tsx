import { createFileRoute } from "@tanstack/react-router";
import { NotFound } from "@/ui/Fallbacks";

export const Route = createFileRoute("/_app/$")({ component: NotFound });
