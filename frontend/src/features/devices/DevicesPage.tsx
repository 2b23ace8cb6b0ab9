import { Button } from "@mantine/core";
import { IconDeviceDesktop, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { useLiveRefresh } from "@/api/live";
import { useViewer } from "@/api/viewer";
import { EmptyState } from "@/ui/EmptyState";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { DeviceDialog } from "./DeviceDialog";
import { DeviceTable } from "./DeviceTable";
import { PoolsSection } from "./PoolsSection";
import { type Device, DevicesChanged, Fleet } from "./queries";
import { type Enrollment, TokenDialog } from "./TokenDialog";

export function DevicesPage() {
  const { t } = useTranslation("devices");
  const { admin } = useViewer();
  const query = useQuery({ query: Fleet });
  useLiveRefresh(DevicesChanged, {}, Fleet);
  const [editing, setEditing] = useState<Device | "new">();
  const [enrollment, setEnrollment] = useState<Enrollment>();

  const fleet = query[0].data;
  const ownPools = fleet?.pools.filter((pool) => pool.canEdit) ?? [];
  const enroll = (admin || ownPools.length > 0) && (
    <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEditing("new")}>
      {t("enroll")}
    </Button>
  );
  return (
    <Page title={t("title")} description={t("intro")} actions={fleet?.devices.length ? enroll : undefined}>
      <QueryState query={query}>
        {({ devices, pools }) => (
          <>
            {devices.length > 0 ? (
              <DeviceTable devices={devices} onEdit={setEditing} onToken={setEnrollment} />
            ) : (
              <EmptyState
                icon={IconDeviceDesktop}
                title={t("empty")}
                description={enroll ? t("emptyHint") : t("emptyForMembers")}
                action={enroll}
              />
            )}
            {(admin || pools.length > 0) && <PoolsSection pools={pools} devices={devices} />}
          </>
        )}
      </QueryState>
      {editing && (
        <DeviceDialog
          device={editing === "new" ? undefined : editing}
          pools={ownPools}
          onToken={setEnrollment}
          onClose={() => setEditing(undefined)}
        />
      )}
      {enrollment && (
        <TokenDialog
          enrollment={enrollment}
          online={fleet?.devices.some(({ id, online }) => id === enrollment.device.id && online) ?? false}
          onClose={() => setEnrollment(undefined)}
        />
      )}
    </Page>
  );
}
