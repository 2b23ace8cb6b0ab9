import { createContext, use } from "react";
import { graphql, type ResultOf } from "./graphql";

export const ViewerQuery = graphql(`
  query Viewer {
    viewer {
      id
      name
      email
      admin
      account {
        permissions { scheduledTasks schedules agents flows dashboards databases knowledge scripts }
      }
    }
  }
`);

export type Viewer = NonNullable<ResultOf<typeof ViewerQuery>["viewer"]>;

export const ViewerContext = createContext<Viewer | null>(null);

/** The signed-in user. Only for components under the `_app` route. */
export function useViewer(): Viewer {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error("useViewer is used outside the signed-in app");
  return viewer;
}

/** Whether the viewer may create schedules. */
export function maySchedule({ admin, account }: Viewer): boolean {
  if (admin) return true;
  if (!account) return false;
  return account.permissions.scheduledTasks && account.permissions.schedules === "WRITE";
}

export function visibleTo<Entry extends { adminOnly?: boolean }>(viewer: Viewer, entries: Entry[]) {
  return entries.filter((entry) => viewer.admin || !entry.adminOnly);
}
