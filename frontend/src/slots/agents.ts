import { IconChartBar, IconCoins, IconCpu, IconRobot } from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots, TargetKind } from "./types";

const prompted: TargetKind[] = ["MODEL", "AGENT"];
const callingModels: TargetKind[] = [...prompted, "FLOW", "DASHBOARD"];

export const agents: Slots = {
  navigation: [
    { to: "/agents", label: "agents.agents", icon: IconRobot, group: "build", order: 10 },
    { to: "/usage", label: "agents.usage", icon: IconChartBar, group: "main", order: 80 },
  ],
  settings: [
    {
      to: "/settings/providers",
      label: "agents.providers",
      icon: IconCpu,
      group: "connections",
      adminOnly: true,
      order: 10,
    },
    { to: "/settings/budgets", label: "agents.budgets", icon: IconCoins, group: "installation", adminOnly: true },
  ],
  targets: [
    {
      kind: "MODEL",
      label: "agents.model",
      icon: IconCpu,
      order: 10,
      prompt: "required",
      fromStored: ({ id }) => ({ modelId: id }),
      Form: lazy(() => import("@/features/providers/ModelTarget")),
    },
    {
      kind: "AGENT",
      label: "agents.agent",
      icon: IconRobot,
      order: 20,
      prompt: "required",
      fromStored: ({ id }) => ({ agentId: id }),
      Form: lazy(() => import("@/features/agents/AgentTarget")),
    },
  ],
  editorSections: [
    {
      id: "effort",
      place: "target",
      targets: prompted,
      fields: ["effort"],
      Component: lazy(() => import("@/features/agents/EffortField")),
    },
    {
      id: "supervision",
      place: "main",
      order: 20,
      targets: ["AGENT"],
      fields: ["autonomy", "completenessCheck", "memory"],
      Component: lazy(() => import("@/features/agents/SupervisionSection")),
    },
    {
      id: "conversation",
      place: "advanced",
      targets: prompted,
      fields: ["conversationMode", "conversationId"],
      Component: lazy(() => import("@/features/conversations/ConversationField")),
    },
    {
      id: "budgets",
      place: "advanced",
      targets: callingModels,
      fields: ["policy.maxTokensPerRun", "policy.maxCostPerRun", "policy.maxTokensPerMonth", "policy.maxCostPerMonth"],
      Component: lazy(() => import("@/features/usage/BudgetFields")),
    },
  ],
  scheduleActions: [
    { id: "test", order: 10, targets: callingModels, Component: lazy(() => import("@/features/usage/TestRunButton")) },
  ],
  scheduleSections: [
    { id: "effort", targets: prompted, Component: lazy(() => import("@/features/agents/EffortInForce")) },
  ],
  runSections: [
    {
      id: "approvals",
      order: 10,
      targets: ["AGENT", "FLOW"],
      Component: lazy(() => import("@/features/approvals/RunApprovals")),
    },
    { id: "test", order: 20, targets: callingModels, Component: lazy(() => import("@/features/usage/TestRunSummary")) },
  ],
};
