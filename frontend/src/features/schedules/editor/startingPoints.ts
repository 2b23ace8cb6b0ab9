import { type Icon, IconChartBar, IconDatabaseExport, IconEye, IconLayoutDashboard } from "@tabler/icons-react";
import type { TFunction } from "i18next";
import type { TargetKind } from "@/features/targets/types";
import type { SchedulePatch } from "./types";

interface StartingPoint {
  id: string;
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

export function patchOf(
  t: TFunction,
  { id, expression, variables, patch }: StartingPoint,
  timeZone: string,
): SchedulePatch {
  const literal = Object.fromEntries(variables?.map((name) => [name, `{{${name}}}`]) ?? []);
  return {
    name: t(`editor:start.${id}.name`),
    prompt: variables && t(`editor:start.${id}.prompt`, literal),
    trigger: { cron: { expression, timeZone } },
    ...patch,
  };
}
