import { t } from "i18next";
import { type FragmentOf, graphql } from "@/api/graphql";

export const ObstacleFields = graphql(`fragment ObstacleFields on ScriptObstacle { kind subject blocking }`);

/** An obstacle as a sentence in the app's language. `t` must have the `executions` namespace loaded. */
export function describeObstacle(obstacle: FragmentOf<typeof ObstacleFields> | null) {
  if (!obstacle) return t("executions:starting");
  const cause = t(`executions:obstacle.${obstacle.kind}`);
  return obstacle.subject ? `${cause}: ${obstacle.subject}` : cause;
}
