import { createFileRoute } from "@tanstack/react-router";
import { SessionGate } from "@/app/SessionGate";
import { Shell } from "@/app/Shell";

export const Route = createFileRoute("/_app")({
  codeSplitGroupings: [],
  component: () => (
    <SessionGate>
      <Shell />
    </SessionGate>
  ),
});
