import { Button } from "@mantine/core";
import { IconPlus, IconUserCog } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { useLiveRefresh } from "@/api/live";
import { DevicesChanged } from "@/features/devices/queries";
import { EmptyState } from "@/ui/EmptyState";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Identities, type SchedulerUser } from "./queries";
import { RunAsUsersSection } from "./RunAsUsersSection";
import { SchedulerUserCard } from "./SchedulerUserCard";
import { SchedulerUserDialog } from "./SchedulerUserDialog";

export function SchedulerUsersPage() {
  const { t } = useTranslation("schedulerUsers");
  const query = useQuery({ query: Identities });
  useLiveRefresh(DevicesChanged, {}, Identities);
  const [editing, setEditing] = useState<SchedulerUser | "new">();
  const poolAdmin = query[0].data?.deviceSettings.poolAdmin;
  return (
    <Page
      title={t("title")}
      description={t("intro")}
      actions={
        poolAdmin && (
          <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEditing("new")}>
            {t("new")}
          </Button>
        )
      }
    >
      <QueryState query={query}>
        {({ schedulerUsers, runAsUsers, deviceSettings }) => (
          <>
            {schedulerUsers.map((user) => (
              <SchedulerUserCard key={user.id} user={user} onEdit={() => setEditing(user)} />
            ))}
            {schedulerUsers.length === 0 && (
              <EmptyState
                icon={IconUserCog}
                title={t("empty")}
                description={poolAdmin ? t("emptyHint") : t("emptyForMembers")}
              />
            )}
            {(poolAdmin || runAsUsers.length > 0) && <RunAsUsersSection users={runAsUsers} {...deviceSettings} />}
          </>
        )}
      </QueryState>
      {editing && (
        <SchedulerUserDialog user={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />
      )}
    </Page>
  );
}
