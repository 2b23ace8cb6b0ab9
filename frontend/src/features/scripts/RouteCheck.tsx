import { Alert, Text } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconHourglass } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type Schema } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { DevicesChanged } from "@/features/devices/queries";
import { describeObstacle, ObstacleFields } from "@/features/executions/obstacle";

const Check = graphql(
  `query CheckScriptTarget($target: ScriptTargetInput!, $scheduleId: ID) {
    checkScriptTarget(target: $target, scheduleId: $scheduleId) {
      routedBy schedulerUserName obstacles { ...ObstacleFields }
    }
  }`,
  [ObstacleFields],
);

const verdicts = {
  ready: { color: "green", Glyph: IconCircleCheck },
  waits: { color: "orange", Glyph: IconHourglass },
  blocked: { color: "red", Glyph: IconAlertTriangle },
};

function verdictOf(obstacles: { blocking: boolean }[]): keyof typeof verdicts {
  if (obstacles.length === 0) return "ready";
  return obstacles.some(({ blocking }) => blocking) ? "blocked" : "waits";
}

/** Answers "Why can't this run?", and keeps the answer current. */
export function RouteCheck({ target, scheduleId }: { target: Schema<"ScriptTargetInput">; scheduleId?: string }) {
  const { t } = useTranslation("executions");
  const { scriptId, poolId, runAsUserIds, schedulerUserId, version } = target;
  const variables = { target: { scriptId, poolId, runAsUserIds, schedulerUserId, version }, scheduleId };
  const [{ data }] = useQuery({ query: Check, variables });
  useLiveRefresh(DevicesChanged, {}, Check);
  if (!data) return null;

  const { routedBy, schedulerUserName, obstacles } = data.checkScriptTarget;
  const verdict = verdictOf(obstacles);
  const { color, Glyph } = verdicts[verdict];
  return (
    <Alert role="status" color={color} icon={<Glyph aria-hidden />} title={t(`verdict.${verdict}`)}>
      {obstacles.map((obstacle) => (
        <Text key={obstacle.kind} size="sm">
          {describeObstacle(obstacle)}
        </Text>
      ))}
      {routedBy && (
        <Text size="sm">
          {t("through")}: {t(`routedBy.${routedBy}`, { name: schedulerUserName })}
        </Text>
      )}
    </Alert>
  );
}
