import {
  type Icon,
  IconCpu,
  IconEye,
  IconLayoutDashboard,
  IconRobot,
  IconSitemap,
  IconTerminal2,
  IconWebhook,
} from "@tabler/icons-react";
import { type ComponentType, lazy } from "react";
import type { Schema } from "@/api/graphql";
import type { RunProps } from "@/features/runs/types";
import type { ScheduleProps, TargetKind } from "@/features/schedules/types";
import type { TargetFormProps, TargetInput } from "@/features/targets/types";

type Ability = "tools" | "approvals" | "scripts";

interface Target {
  /** Its name is `targetKind.<kind>` in `common.json`. */
  kind: TargetKind;
  icon: Icon;
  /** Whether the editor asks for a prompt. One that is required goes straight to a model, with an effort and a conversation. */
  prompt: "required" | "optional" | "none";
  /** Whether a run can call models, and so has budgets and a test run. */
  spends?: boolean;
  /** Its member of `TargetInput`, and the input that names one of its kind. */
  member: string;
  inputFor(id: string): TargetInput;
  /** What it can do beside calling a model: use an agent's tools, files and notes, ask for approval, run scripts. */
  does?: Ability[];
  /** What a message can link to, in place of the conversation. */
  variables?: string[];
  /** What the editor starts with. The API's defaults cost the least; the editor prefers the safer settings. */
  suggests?: Pick<Schema<"CreateScheduleInput">, "autonomy" | "completenessCheck" | "memory">;
  /** Always lazy, as this table is in the first script. */
  Form: ComponentType<TargetFormProps>;
  /** Its own parts of a schedule's overview and of a run's page. */
  Overview?: ComponentType<ScheduleProps>;
  RunPart?: ComponentType<RunProps>;
}

export const targetKinds: Target[] = [
  {
    kind: "MODEL",
    icon: IconCpu,
    prompt: "required",
    spends: true,
    member: "modelId",
    inputFor: (modelId) => ({ modelId }),
    Form: lazy(() => import("@/features/providers/ModelTarget")),
  },
  {
    kind: "AGENT",
    icon: IconRobot,
    prompt: "required",
    spends: true,
    member: "agentId",
    inputFor: (agentId) => ({ agentId }),
    does: ["tools", "approvals"],
    suggests: { autonomy: "ASK", completenessCheck: true, memory: true },
    Overview: lazy(() => import("@/features/knowledge/Attachments")),
    Form: lazy(() => import("@/features/agents/AgentTarget")),
  },
  {
    kind: "FLOW",
    icon: IconSitemap,
    prompt: "optional",
    spends: true,
    member: "flowId",
    inputFor: (flowId) => ({ flowId }),
    does: ["approvals", "scripts"],
    suggests: { autonomy: "FULL" },
    RunPart: lazy(() => import("@/features/flows/FlowRunSection")),
    Form: lazy(() => import("@/features/flows/FlowTarget")),
  },
  {
    kind: "DASHBOARD",
    icon: IconLayoutDashboard,
    prompt: "optional",
    spends: true,
    member: "dashboardId",
    inputFor: (dashboardId) => ({ dashboardId }),
    variables: ["dashboard_url", "time_range"],
    Form: lazy(() => import("@/features/dashboards/DashboardTarget")),
  },
  {
    kind: "SCRIPT",
    icon: IconTerminal2,
    prompt: "none",
    member: "script",
    inputFor: (scriptId) => ({ script: { scriptId } }),
    does: ["scripts"],
    Overview: lazy(() => import("@/features/scripts/ScheduleRoute")),
    Form: lazy(() => import("@/features/scripts/ScriptTargetForm")),
  },
  {
    kind: "WATCH",
    icon: IconEye,
    prompt: "optional",
    spends: true,
    member: "watch",
    inputFor: (databaseId) => ({ watch: { source: { sql: { databaseId, query: "" } } } }),
    does: ["approvals"],
    Overview: lazy(() => import("@/features/watches/WatchOverview")),
    Form: lazy(() => import("@/features/watches/WatchForm")),
  },
  {
    kind: "HANDLER",
    icon: IconWebhook,
    prompt: "none",
    member: "handler",
    inputFor: (name) => ({ handler: { name } }),
    Form: lazy(() => import("@/features/handlers/HandlerForm")),
  },
];

export function targetOf(kind: TargetKind) {
  return targetKinds.find((target) => target.kind === kind);
}

/** Whether the schedule's prompt goes straight to a model. */
export function isPrompted(kind: TargetKind): boolean {
  return targetOf(kind)?.prompt === "required";
}

/** Whether it is a watch that hands its news to no model, agent or flow. Such a watch has no prompt and needs no supervision. */
export function onlyWatches(kind: TargetKind, target?: TargetInput | null): boolean {
  if (kind !== "WATCH") return false;
  const worker = target && "watch" in target ? target.watch.then : undefined;
  return !worker;
}

/** Whether a run can call models. */
export function spends(kind: TargetKind): boolean {
  return targetOf(kind)?.spends === true;
}

export function does(kind: TargetKind, ability: Ability): boolean {
  return targetOf(kind)?.does?.includes(ability) === true;
}
