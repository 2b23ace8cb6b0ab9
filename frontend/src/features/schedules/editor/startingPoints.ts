import { type Icon, IconChartBar, IconDatabaseExport, IconEye, IconLayoutDashboard } from "@tabler/icons-react";
import { t } from "i18next";
import type { TargetKind } from "@/features/targets/types";
import type { SchedulePatch } from "./types";

interface StartingPoint {
  id: "sales" | "dashboard" | "watch" | "backup";
  icon: Icon;
  targetKind: TargetKind;
  expression: string;
  /** The prompt's template variables, which must not be taken for placeholders of the translation. */
  variables?: string[];
  patch?: SchedulePatch;
}

export const startingPoints: StartingPoint[] = [
  { id: "sales", icon: IconChartBar, targetKind: "AGENT", expression: "0 9 * * 1-5", variables: ["yesterday"] },
  { id: "dashboard", icon: IconLayoutDashboard, targetKind: "DASHBOARD", expression: "0 8 * * 1" },
  {
    id: "watch",
    icon: IconEye,
    targetKind: "AGENT",
    expression: "0 * * * *",
    variables: [],
    patch: { autonomy: "READ_ONLY" },
  },
  {
    id: "backup",
    icon: IconDatabaseExport,
    targetKind: "HANDLER",
    expression: "30 2 * * *",
    patch: { target: { handler: { name: "backup", config: { keep: 7 } } } },
  },
];

export function patchOf({ id, expression, variables, patch }: StartingPoint, timeZone: string): SchedulePatch {
  const literal = Object.fromEntries(variables?.map((name) => [name, `{{${name}}}`]) ?? []);
  return {
    name: t(`editor:start.${id}.name`),
    prompt: id === "sales" || id === "watch" ? t(`editor:start.${id}.prompt`, { replace: literal }) : undefined,
    trigger: { cron: { expression, timeZone } },
    ...patch,
  };
}
