import { useTranslation } from "react-i18next";
import { graphql, type Schema } from "./graphql";
import { maySchedule, useViewer } from "./viewer";

/** The kinds of thing that have a permission of their own. */
export const kinds = ["schedules", "agents", "flows", "dashboards", "databases", "knowledge", "scripts"] as const;
export type Kind = (typeof kinds)[number];

export const PermissionsFragment = graphql(`
  fragment Permissions on Permissions {
    scheduledTasks schedules agents flows dashboards databases knowledge scripts
  }
`);

export const OverridesFragment = graphql(`
  fragment Overrides on PermissionOverrides {
    scheduledTasks schedules agents flows dashboards databases knowledge scripts
  }
`);

/** Only the permissions themselves, without whatever else a query's answer carries. */
export function permissionsInput(from: Schema<"PermissionsInput"> | null | undefined): Schema<"PermissionsInput"> {
  return { scheduledTasks: from?.scheduledTasks, ...Object.fromEntries(kinds.map((kind) => [kind, from?.[kind]])) };
}

/** Why the viewer may not create things of a kind, in words; null when they may. */
export function useCreateBlocked(kind: Kind): string | null {
  const { t } = useTranslation();
  const viewer = useViewer();
  const allowed = kind === "schedules" ? maySchedule(viewer) : viewer.account?.permissions[kind] === "WRITE";
  return allowed ? null : t("shell.cannotCreate");
}
