import { Badge, Tooltip } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { capitalize } from "@/lib/errors";
import type { ScheduleHead } from "./queries";

export function ProblemBadges({ problems }: Pick<ScheduleHead, "problems">) {
  const { t } = useTranslation("schedules");
  return problems.map(({ kind, reason }) => (
    <Tooltip
      key={kind}
      label={
        <>
          {t(`problem.${kind}.help`)}
          <br />
          {capitalize(reason)}
        </>
      }
    >
      <Badge color="red" tabIndex={0}>
        {t(`problem.${kind}.name`)}
      </Badge>
    </Tooltip>
  ));
}
