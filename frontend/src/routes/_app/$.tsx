import { createFileRoute } from "@tanstack/react-router";
import { NotFound } from "@/app/Fallbacks";

export const Route = createFileRoute("/_app/$")({ component: NotFound });
