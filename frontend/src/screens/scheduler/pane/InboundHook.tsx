import { Button, Group, Stack, Text, Title } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { confirm } from "@/ui/ConfirmDialog";
import { CopyField } from "@/ui/CopyField";
import { RelativeTime } from "@/ui/RelativeTime";
import type { Detail } from "./queries";

const CreateHook = graphql(`mutation CreateInboundHook($id: ID!) { createInboundHook(scheduleId: $id) { url } }`);
const DeleteHook = graphql(`mutation DeleteInboundHook($id: ID!) { deleteInboundHook(scheduleId: $id) }`);

/**
 * The address by which another system starts a schedule. The server tells it only once, when it is made.
 * A heartbeat's address takes pings instead, and stands with those.
 */
export function InboundHook({ schedule: { id, canEdit, inboundHook, heartbeat } }: { schedule: Detail }) {
  const { t } = useTranslation(["schedules", "common"]);
  const create = useAction(CreateHook);
  const remove = useAction(DeleteHook, { mayStopSchedules: true });
  const [address, setAddress] = useState<string>();
  if (!inboundHook && !canEdit) return null;

  const sure = (title: string, confirmLabel: string) => confirm({ title, confirmLabel, message: t("hook.stops") });
  async function renew() {
    if (inboundHook && !(await sure(t("hook.replaceTitle"), t("hook.replace")))) return;
    const created = await create.run({ id });
    setAddress(created?.createInboundHook.url);
  }
  async function takeAway() {
    if (!(await sure(t("hook.removeTitle"), t("common:remove")))) return;
    const removed = await remove.run({ id });
    if (removed) setAddress(undefined);
  }

  return (
    <Stack component="section" aria-label={t("hook.title")} gap="xs">
      <Group justify="space-between" gap="xs">
        <div style={{ flex: "1 1 240px" }}>
          <Title order={3}>{t("hook.title")}</Title>
          <Text size="sm" c="dimmed">
            {inboundHook ? (
              <>
                {t(heartbeat ? "hook.takesPings" : "hook.exists")} {t("hook.lastUsed")}{" "}
                <RelativeTime time={inboundHook.lastUsedAt} />
              </>
            ) : (
              t(heartbeat ? "hook.takesNoPings" : "hook.none")
            )}
          </Text>
        </div>
        {canEdit && (
          <Button size="xs" variant="default" loading={create.pending} onClick={renew}>
            {inboundHook ? t("hook.replace") : t("hook.create")}
          </Button>
        )}
        {canEdit && inboundHook && (
          <Button size="xs" variant="default" loading={remove.pending} onClick={takeAway}>
            {t("common:remove")}
          </Button>
        )}
      </Group>
      {address && !heartbeat && <CopyField label={t("hook.address")} description={t("hook.once")} value={address} />}
    </Stack>
  );
}
