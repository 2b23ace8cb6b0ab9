import {
  type Icon,
  IconCpu,
  IconLayoutDashboard,
  IconRobot,
  IconSitemap,
  IconTerminal2,
  IconWebhook,
} from "@tabler/icons-react";
import { type ComponentType, lazy } from "react";
import type { TargetFormProps, TargetInput, TargetKind } from "./types";

interface Target {
  /** Its name is `targetKind.<kind>` in `common.json`. */
  kind: TargetKind;
  icon: Icon;
  adminOnly?: boolean;
  /** Whether the editor asks for a prompt. One that is required goes straight to a model, with an effort and a conversation. */
  prompt: "required" | "optional" | "none";
  /** Whether a run can call models, and so has budgets and a test run. */
  spends?: boolean;
  /** The input that would keep a stored target as it is. */
  fromStored(target: { id: string; config: unknown }): TargetInput;
  /** Always lazy, as this table is in the first script. */
  Form: ComponentType<TargetFormProps>;
}

export const targetKinds: Target[] = [
  {
    kind: "MODEL",
    icon: IconCpu,
    prompt: "required",
    spends: true,
    fromStored: ({ id }) => ({ modelId: id }),
    Form: lazy(() => import("@/features/providers/ModelTarget")),
  },
  {
    kind: "AGENT",
    icon: IconRobot,
    prompt: "required",
    spends: true,
    fromStored: ({ id }) => ({ agentId: id }),
    Form: lazy(() => import("@/features/agents/AgentTarget")),
  },
  {
    kind: "FLOW",
    icon: IconSitemap,
    prompt: "optional",
    spends: true,
    fromStored: ({ id }) => ({ flowId: id }),
    Form: lazy(() => import("@/features/flows/FlowTarget")),
  },
  {
    kind: "DASHBOARD",
    icon: IconLayoutDashboard,
    prompt: "optional",
    spends: true,
    fromStored: ({ id }) => ({ dashboardId: id }),
    Form: lazy(() => import("@/features/dashboards/DashboardTarget")),
  },
  {
    kind: "SCRIPT",
    icon: IconTerminal2,
    prompt: "none",
    // The stored config has the fields of ScriptTargetInput.
    fromStored: ({ id, config }) => ({ script: { ...(typeof config === "object" && config), scriptId: id } }),
    Form: lazy(() => import("@/features/scripts/ScriptTargetForm")),
  },
  {
    kind: "HANDLER",
    icon: IconWebhook,
    prompt: "none",
    adminOnly: true,
    fromStored: ({ id, config }) => ({ handler: { name: id, config } }),
    Form: lazy(() => import("@/features/schedules/targets/HandlerForm")),
  },
];

export const targetOf = (kind: TargetKind) => targetKinds.find((target) => target.kind === kind);
export const isPrompted = (kind: TargetKind) => targetOf(kind)?.prompt === "required";
export const spends = (kind: TargetKind) => targetOf(kind)?.spends === true;
