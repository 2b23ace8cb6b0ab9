import { Badge, Button, Group } from "@mantine/core";
import { IconBarrierBlock, IconPencil, IconPlayerStop, IconPlus, IconTrash } from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { refresh } from "@/api/client";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { formatDateTime, formatDuration } from "@/lib/format";
import { useNow } from "@/lib/useNow";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { type MaintenanceWindow, Windows } from "./queries";
import { WindowDialog } from "./WindowDialog";

const End = graphql(`mutation EndMaintenanceWindow($id: ID!) { endMaintenanceWindow(id: $id) { id } }`);
const Delete = graphql(`mutation DeleteMaintenanceWindow($id: ID!) { deleteMaintenanceWindow(id: $id) }`);

export function MaintenancePage() {
  const { t } = useTranslation("maintenance");
  const query = useQuery({ query: Windows });
  const remove = useAction(Delete);
  const [editing, setEditing] = useState<{ window?: MaintenanceWindow }>();

  async function askToDelete({ id, name }: MaintenanceWindow) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Page
      title={t("page.maintenance")}
      description={t("intro")}
      actions={
        <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEditing({})}>
          {t("new")}
        </Button>
      }
    >
      <QueryState query={query}>
        {({ maintenanceWindows }) => (
          <DataTable
            label={t("page.maintenance")}
            rows={maintenanceWindows}
            empty={<EmptyState icon={IconBarrierBlock} title={t("empty")} />}
            columns={[
              {
                header: t("name"),
                cell: ({ name, tag, cron, hold }) => (
                  <NameCell name={name} detail={[t(hold ? "holds" : "skips"), tag, cron].filter(Boolean).join(" · ")} />
                ),
              },
              { header: t("field.startAt"), cell: (window) => <Start window={window} /> },
              { header: t("duration"), visibleFrom: "sm", cell: ({ duration }) => formatDuration(duration) },
            ]}
            actions={(window) => (
              <>
                <EndButton window={window} />
                <IconButton
                  icon={IconPencil}
                  label={t("editNamed", { name: window.name })}
                  onClick={() => setEditing({ window })}
                />
                <IconButton
                  icon={IconTrash}
                  label={t("deleteNamed", { name: window.name })}
                  onClick={() => askToDelete(window)}
                />
              </>
            )}
          />
        )}
      </QueryState>
      {editing && <WindowDialog window={editing.window} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}

function useHasCome(time: string | null): boolean {
  return useNow((now) => time !== null && Date.parse(time) <= now);
}

function Start({ window: { nextStart, nextEnd } }: { window: MaintenanceWindow }) {
  const { t } = useTranslation("maintenance");
  const hasBegun = useHasCome(nextStart);
  const hasEnded = useHasCome(nextEnd);
  // Only the server knows what follows the end, and its clock may be a little behind.
  useEffect(() => {
    if (!hasEnded) return;
    const timer = setInterval(() => refresh(Windows), 2_000);
    return () => clearInterval(timer);
  }, [hasEnded]);
  if (!nextStart || !nextEnd || hasEnded) return t("over");
  if (!hasBegun) return formatDateTime(nextStart);
  return (
    <Group gap="0 8px">
      <Badge color="orange">{t("open")}</Badge>
      {t("until", { end: formatDateTime(nextEnd) })}
    </Group>
  );
}

function EndButton({ window: { id, name, nextStart } }: { window: MaintenanceWindow }) {
  const { t } = useTranslation("maintenance");
  const end = useAction(End);
  const hasBegun = useHasCome(nextStart);
  const label = t("endNamed", { name });
  async function askToEnd() {
    if (await confirm({ title: label, message: t("endMessage"), confirmLabel: t("end") })) await end.run({ id });
  }
  return hasBegun && <IconButton icon={IconPlayerStop} label={label} loading={end.pending} onClick={askToEnd} />;
}
