import { Button, Tooltip } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import type { ScheduleProps } from "@/features/schedules/types";

const TestRun = graphql(`mutation TestRun($id: ID!) { testRun(scheduleId: $id) { id } }`);

export default function TestRunButton({ schedule: { id, canEdit } }: ScheduleProps) {
  const { t } = useTranslation("usage");
  const navigate = useNavigate();
  const test = useAction(TestRun);
  async function start() {
    const started = await test.run({ id });
    if (started) await navigate({ to: "/runs/$runId", params: { runId: started.testRun.id } });
  }
  if (!canEdit) return null;
  return (
    <Tooltip label={t("test.hint")} multiline maw={280}>
      <Button
        size="xs"
        variant="default"
        leftSection={<IconFlask size={14} aria-hidden />}
        loading={test.pending}
        onClick={start}
      >
        {t("test.title")}
      </Button>
    </Tooltip>
  );
}
