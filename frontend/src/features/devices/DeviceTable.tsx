import { Group, Menu, Progress, Text } from "@mantine/core";
import { IconDots, IconPlayerPause, IconPlayerPlay } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { graphql, type Schema } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { IconButton } from "@/ui/IconButton";
import { RelativeTime } from "@/ui/RelativeTime";
import { type Status, StatusBadge } from "@/ui/StatusBadge";
import type { Device } from "./queries";
import type { Enrollment } from "./TokenDialog";

const Drain = graphql(`
  mutation DrainDevice($id: ID!, $drained: Boolean!) { updateDevice(id: $id, input: { drained: $drained }) { id } }
`);
const Renew = graphql(`mutation RenewDeviceToken($id: ID!) { renewDeviceToken(id: $id) { token device { id name } } }`);
const Revoke = graphql(`mutation RevokeDeviceToken($id: ID!) { revokeDeviceToken(id: $id) { id } }`);
const Delete = graphql(`mutation DeleteDevice($id: ID!) { deleteDevice(id: $id) }`);

const looks: Record<Schema<"DeviceState">, Status> = {
  NEW: "PENDING",
  IDLE: "ONLINE",
  BUSY: "RUNNING",
  DRAINING: "WARNING",
  DRAINED: "PAUSED",
  OFFLINE: "OFFLINE",
  REVOKED: "REJECTED",
};

interface Handlers {
  onEdit(device: Device): void;
  onToken(enrollment: Enrollment): void;
}

export function DeviceTable({ devices, ...handlers }: { devices: Device[] } & Handlers) {
  const { t } = useTranslation("devices");
  return (
    <DataTable
      label={t("title")}
      rows={devices}
      columns={[
        {
          header: t("name"),
          cell: ({ name, hostname, platform, runnerVersion }) => (
            <NameCell name={name} detail={[hostname, platform, runnerVersion].filter(Boolean).join(" · ")} />
          ),
        },
        {
          header: t("stateHeader"),
          cell: ({ state }) => <StatusBadge status={looks[state]} label={t(`state.${state}`)} />,
        },
        { header: t("load"), width: 200, visibleFrom: "xs", cell: (device) => <Load device={device} /> },
        { header: t("pool"), visibleFrom: "sm", cell: ({ pool }) => pool?.name ?? t("noPool") },
        {
          header: t("lastSeen"),
          visibleFrom: "md",
          cell: ({ online, lastSeenAt }) => (online ? t("connected") : <RelativeTime time={lastSeenAt} />),
        },
      ]}
      actions={(device) => device.canEdit && <Actions device={device} {...handlers} />}
    />
  );
}

function Load({ device: { load, slots } }: { device: Device }) {
  const { t } = useTranslation("devices");
  return (
    <Group gap="xs" wrap="nowrap">
      <Progress value={Math.min(100, (100 * load) / slots)} color="blue" w={80} aria-label={t("load")} />
      <Text size="sm" style={{ whiteSpace: "nowrap" }}>
        {t("loadOf", { load, slots })}
      </Text>
    </Group>
  );
}

function Actions({ device, onEdit, onToken }: { device: Device } & Handlers) {
  const { t } = useTranslation("devices");
  const { id, name, drained } = device;
  const drain = useAction(Drain, { mayStopSchedules: true });
  const renew = useAction(Renew);
  const revoke = useAction(Revoke);
  const remove = useAction(Delete, { mayStopSchedules: true });
  const confirmCutOff = (title: string, confirmLabel?: string) =>
    confirm({ title, message: t("cutOff"), confirmLabel });

  async function issueToken() {
    const inUse = device.state !== "NEW" && device.state !== "REVOKED";
    if (inUse && !(await confirmCutOff(t("renewTitle", { name }), t("renew")))) return;
    const data = await renew.run({ id });
    if (data) onToken(data.renewDeviceToken);
  }

  async function askToRevoke() {
    if (await confirmCutOff(t("revokeTitle", { name }), t("revoke"))) await revoke.run({ id });
  }

  async function askToDelete() {
    if (await confirmCutOff(t("deleteTitle", { name }))) await remove.run({ id });
  }

  return (
    <>
      <IconButton
        icon={drained ? IconPlayerPlay : IconPlayerPause}
        label={drained ? t("undrain") : t("drain")}
        onClick={() => drain.run({ id, drained: !drained })}
      />
      <Menu position="bottom-end">
        <Menu.Target>
          <IconButton icon={IconDots} label={t("more", { name })} />
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item onClick={() => onEdit(device)}>{t("edit")}</Menu.Item>
          <Menu.Item onClick={issueToken}>{t("renew")}</Menu.Item>
          <Menu.Item disabled={device.state === "REVOKED"} onClick={askToRevoke}>
            {t("revoke")}
          </Menu.Item>
          <Menu.Item color="red" onClick={askToDelete}>
            {t("delete")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </>
  );
}
