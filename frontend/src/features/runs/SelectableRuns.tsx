import { Button, Checkbox, Group, Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { client } from "@/api/client";
import { sendForEach, withoutRefresh } from "@/features/schedules/sendForEach";
import { confirm } from "@/ui/ConfirmDialog";
import { isGoing, isRestartable } from "./describe";
import type { ListedRun } from "./queries";
import { CancelRun, RestartRun } from "./queries";
import { RunList } from "./RunList";

/** The list, with what restarts or cancels many at once. */
export function SelectableRuns({ runs }: { runs: ListedRun[] }) {
  const { t } = useTranslation("runs");
  const [ids, setIds] = useState<string[]>([]);
  const [busy, setBusy] = useState(false);
  const selectable = runs.filter((run) => run.schedule.canEdit && (isGoing(run) || isRestartable(run)));
  const chosen = selectable.filter(({ id }) => ids.includes(id));

  function bulkButton(action: "restart" | "cancel", subjects: ListedRun[]) {
    const label = t(`all.${action}`, { number: subjects.length });
    async function click() {
      if (!(await confirm({ title: label, message: t(`all.${action}Help`), confirmLabel: label }))) return;
      setBusy(true);
      await sendForEach(
        subjects.map(({ id, schedule: { name } }) => ({ id, name })),
        ({ id }) =>
          action === "restart"
            ? client.mutation(RestartRun, { id }, withoutRefresh)
            : client.mutation(CancelRun, { id }, withoutRefresh),
      );
      setBusy(false);
      setIds([]);
    }
    return (
      subjects.length > 0 && (
        <Button size="xs" variant="default" loading={busy} onClick={click}>
          {label}
        </Button>
      )
    );
  }

  return (
    <Stack gap="xs">
      {selectable.length > 0 && (
        <Group gap="sm" pl={13} mih={30}>
          <Checkbox
            size="xs"
            label={t("all.selectAll")}
            checked={chosen.length === selectable.length}
            onChange={(event) => setIds(event.currentTarget.checked ? selectable.map(({ id }) => id) : [])}
          />
          {bulkButton("restart", chosen.filter(isRestartable))}
          {bulkButton("cancel", chosen.filter(isGoing))}
        </Group>
      )}
      <RunList
        mixed
        runs={runs}
        empty={t("all.none")}
        lead={(run) => (
          <Checkbox
            size="xs"
            aria-label={t("all.select", { name: run.schedule.name })}
            disabled={!selectable.includes(run)}
            checked={chosen.includes(run)}
            onChange={() => setIds(ids.includes(run.id) ? ids.filter((id) => id !== run.id) : [...ids, run.id])}
          />
        )}
      />
    </Stack>
  );
}
