import { Button, Text } from "@mantine/core";
import { IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { IconButton } from "@/ui/IconButton";
import { Section } from "@/ui/Section";
import { StatusBadge } from "@/ui/StatusBadge";
import type { RunAsUser } from "./queries";
import { RunAsUserDialog } from "./RunAsUserDialog";

const Delete = graphql(`mutation DeleteRunAsUser($id: ID!) { deleteRunAsUser(id: $id) }`);

interface RunAsUsersSectionProps {
  users: RunAsUser[];
  licenses: number | null;
  licensesUsed: number;
  poolAdmin: boolean;
}

export function RunAsUsersSection({ users, licenses, licensesUsed, poolAdmin }: RunAsUsersSectionProps) {
  const { t } = useTranslation("schedulerUsers");
  const [editing, setEditing] = useState<RunAsUser | "new">();
  const remove = useAction(Delete, { mayStopSchedules: true });

  async function askToDelete({ id, name }: RunAsUser) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("runAs.deleteMessage") });
    if (sure) await remove.run({ id });
  }

  function state({ licensed, busy, credentials }: RunAsUser) {
    if (busy) return <StatusBadge status="RUNNING" />;
    if (!licensed) return <StatusBadge status="WARNING" label={t("runAs.noLicense")} />;
    if (credentials.length === 0) return <StatusBadge status="WARNING" label={t("runAs.noCredential")} />;
    return <StatusBadge status="ACTIVE" label={t("ready")} />;
  }

  const seats = licenses === null ? "" : ` ${t("runAs.seats", { used: licensesUsed, licenses })}`;
  return (
    <Section
      title={t("runAs.title")}
      description={t("runAs.intro") + seats}
      actions={
        poolAdmin && (
          <Button variant="default" onClick={() => setEditing("new")}>
            {t("runAs.new")}
          </Button>
        )
      }
    >
      <DataTable
        plain
        label={t("runAs.title")}
        rows={users}
        columns={[
          {
            header: t("name"),
            cell: ({ name, credentials }) => (
              <NameCell name={name} detail={credentials.map((c) => `${c.account}@${c.deviceName}`).join(", ")} />
            ),
          },
          { header: t("runAs.state"), cell: state },
          {
            header: t("runAs.defaultDevice"),
            visibleFrom: "sm",
            cell: (user) => user.credentials.find((c) => c.deviceId === user.defaultDeviceId)?.deviceName ?? t("none"),
          },
        ]}
        actions={(user) =>
          user.canEdit && (
            <>
              <ShareButton compact resourceId={user.id} name={user.name} />
              <IconButton icon={IconPencil} label={t("edit")} onClick={() => setEditing(user)} />
              <IconButton icon={IconTrash} label={t("delete")} onClick={() => askToDelete(user)} />
            </>
          )
        }
        empty={
          <Text size="sm" c="dimmed">
            {t("runAs.empty")}
          </Text>
        }
      />
      {editing && (
        <RunAsUserDialog user={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />
      )}
    </Section>
  );
}
