import {
  type Icon,
  IconAlarm,
  IconChartBar,
  IconDatabaseExport,
  IconEye,
  IconHeartbeat,
  IconLayoutDashboard,
  IconRss,
  IconUsers,
} from "@tabler/icons-react";
import { t } from "i18next";
import type { SchedulePatch } from "@/features/schedules/editorSection";
import type { TargetKind } from "@/features/schedules/types";
import { hour } from "@/lib/format";

interface StartingPoint {
  id: "sales" | "dashboard" | "regions" | "watch" | "threshold" | "feed" | "heartbeat" | "backup";
  adminOnly?: boolean;
  icon: Icon;
  targetKind: TargetKind;
  expression: string;
  /** The prompt's template variables, which must not be taken for placeholders of the translation. */
  variables?: string[];
  patch?: SchedulePatch;
  /** Who gets its mail, if there is a mail channel. */
  recipients?: string[];
}

export const startingPoints: StartingPoint[] = [
  { id: "sales", icon: IconChartBar, targetKind: "AGENT", expression: "0 9 * * 1-5", variables: ["yesterday"] },
  { id: "dashboard", icon: IconLayoutDashboard, targetKind: "DASHBOARD", expression: "0 8 * * 1" },
  {
    id: "regions",
    icon: IconUsers,
    targetKind: "DASHBOARD",
    expression: "0 8 * * 1",
    patch: { audienceRows: [{ region: "North", email: "north@example.com" }] },
    recipients: ["{{params.email}}"],
  },
  {
    id: "threshold",
    icon: IconAlarm,
    targetKind: "WATCH",
    expression: "*/5 * * * *",
    patch: {
      target: {
        watch: {
          source: { sql: { databaseId: "", query: "SELECT count(*) AS n FROM refunds WHERE day = {{date}}" } },
          condition: "rows[0].n > 20",
        },
      },
    },
  },
  {
    id: "feed",
    icon: IconRss,
    targetKind: "WATCH",
    expression: "0 8 * * *",
    patch: { target: { watch: { source: { feed: { url: "" } } } } },
  },
  {
    id: "heartbeat",
    icon: IconHeartbeat,
    targetKind: "WATCH",
    expression: "0 3 * * *",
    patch: { target: { watch: { source: { heartbeat: { grace: hour } } } } },
  },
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
    adminOnly: true,
    icon: IconDatabaseExport,
    targetKind: "HANDLER",
    expression: "30 2 * * *",
    patch: { target: { handler: { name: "backup", config: { keep: 7 } } } },
  },
];

export function patchOf(point: StartingPoint, timeZone: string, mailChannelId?: string): SchedulePatch {
  const { id, expression, variables, patch, recipients } = point;
  const literal = Object.fromEntries(variables?.map((name) => [name, `{{${name}}}`]) ?? []);
  return {
    name: t(`editor:start.${id}.name`),
    prompt: id === "sales" || id === "watch" ? t(`editor:start.${id}.prompt`, { replace: literal }) : undefined,
    trigger: { cron: { expression, timeZone } },
    ...(recipients && mailChannelId && { notifications: [{ channelId: mailChannelId, when: "ALWAYS", recipients }] }),
    ...patch,
  };
}
