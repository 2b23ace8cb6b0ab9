import { Alert, Box, Button, Group, Stack, Text } from "@mantine/core";
import { IconPencil, IconPhotoOff, IconPlus, IconSend, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { notifySuccess } from "@/ui/notify";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { StatusBadge } from "@/ui/StatusBadge";
import { ChannelDialog } from "./ChannelDialog";
import { RecipientDomains } from "./RecipientDomains";
import { type Channel, ChannelFields } from "./values";
import { WithKindIcon } from "./WithKindIcon";

const Channels = graphql(
  `query Channels {
    channels { ...ChannelFields }
    deliverySetup { imagesReachable mail heartbeat }
    installation { publicUrl }
    recipientDomains
  }`,
  [ChannelFields],
);
const TestChannel = graphql(`mutation TestChannel($id: ID!) { testChannel(id: $id) { ok } }`);
const DeleteChannel = graphql(`
  mutation DeleteChannel($id: ID!, $withNotifications: Boolean!) {
    deleteChannel(id: $id, withNotifications: $withNotifications)
  }
`);

export function ChannelsPage() {
  const { t } = useTranslation("channels");
  const query = useQuery({ query: Channels });
  const [editing, setEditing] = useState<{ channel?: Channel } | null>(null);
  return (
    <Page
      title={t("title")}
      description={t("intro")}
      actions={
        <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEditing({})}>
          {t("addChannel")}
        </Button>
      }
    >
      <QueryState query={query}>
        {({ channels, deliverySetup, installation, recipientDomains }) => (
          <>
            <DataTable
              label={t("title")}
              rows={channels}
              columns={[
                {
                  header: t("name"),
                  cell: (channel) => (
                    <>
                      <ChannelName channel={channel} />
                      <Box hiddenFrom="sm" mt={4}>
                        <LastDelivery channel={channel} />
                      </Box>
                    </>
                  ),
                },
                { header: t("lastDelivery"), visibleFrom: "sm", cell: (channel) => <LastDelivery channel={channel} /> },
                {
                  header: t("usedBy"),
                  cell: (channel) => channel.notificationCount + channel.alertRouteNames.length,
                  align: "right",
                  visibleFrom: "md",
                },
              ]}
              actions={(channel) => <Actions channel={channel} all={channels} onEdit={() => setEditing({ channel })} />}
              empty={<EmptyState icon={IconSend} title={t("empty")} description={t("emptyHint")} />}
            />
            {!deliverySetup.imagesReachable && (
              <Alert color="orange" icon={<IconPhotoOff aria-hidden />} title={t("noImagesTitle")} role="note">
                {t("noImages", { url: installation.publicUrl })}
              </Alert>
            )}
            <Text size="sm" c="dimmed">
              {t(deliverySetup.mail ? "mailOn" : "mailOff")}{" "}
              {t(deliverySetup.heartbeat ? "heartbeatOn" : "heartbeatOff")}
            </Text>
            <RecipientDomains stored={recipientDomains} />
          </>
        )}
      </QueryState>
      {editing && <ChannelDialog channel={editing.channel} onClose={() => setEditing(null)} />}
    </Page>
  );
}

function ChannelName({ channel }: { channel: Channel }) {
  const { t } = useTranslation("channels");
  const detail = [t(`kind.${channel.kind}`), channel.settings?.host].filter(Boolean).join(" · ");
  return (
    <WithKindIcon kind={channel.kind}>
      <NameCell name={channel.name} detail={detail} />
    </WithKindIcon>
  );
}

function LastDelivery({ channel: { lastUsedAt, lastError } }: { channel: Channel }) {
  return (
    <Stack gap={2} maw={340}>
      <Group gap="xs">
        {lastUsedAt && <StatusBadge status={lastError ? "FAILED" : "SENT"} />}
        <RelativeTime time={lastUsedAt} />
      </Group>
      {lastError && (
        <Text size="xs" c="red" style={{ overflowWrap: "anywhere" }}>
          {lastError}
        </Text>
      )}
    </Stack>
  );
}

/** Says what ends with a channel. */
function Losses({ channel, all }: { channel: Channel; all: Channel[] }) {
  const { t } = useTranslation("channels");
  const { notificationCount: count, alertRouteNames: routes } = channel;
  const lastForMail = channel.kind === "EMAIL" && all.filter(({ kind }) => kind === "EMAIL").length === 1;
  return (
    <Stack gap="xs">
      {count === 0 && routes.length === 0 && <Text size="sm">{t("deleteUnused")}</Text>}
      {count > 0 && <Text size="sm">{t("deleteUsed", { count })}</Text>}
      {routes.length > 0 && <Text size="sm">{t("deleteRoutes", { names: routes.join(", ") })}</Text>}
      {lastForMail && <Text size="sm">{t("deleteLastMail")}</Text>}
    </Stack>
  );
}

function Actions({ channel, all, onEdit }: { channel: Channel; all: Channel[]; onEdit(): void }) {
  const { t } = useTranslation("channels");
  const { email } = useViewer();
  const test = useAction(TestChannel);
  const remove = useAction(DeleteChannel, { mayStopSchedules: true });
  const { id, name } = channel;

  // A refusal shows in the row, where it stays.
  async function sendTest() {
    const answer = await test.run({ id });
    if (answer?.testChannel.ok) notifySuccess(t("testSent", { to: channel.kind === "EMAIL" ? email : name }));
  }
  async function askToDelete() {
    const message = <Losses channel={channel} all={all} />;
    const sure = await confirm({ title: t("deleteTitle", { name }), message });
    if (sure) {
      await remove.run({ id, withNotifications: channel.notificationCount > 0 || channel.alertRouteNames.length > 0 });
    }
  }
  return (
    <>
      <Button variant="default" size="xs" loading={test.pending} onClick={sendTest}>
        {t("sendTest")}
      </Button>
      <IconButton icon={IconPencil} label={t("edit")} onClick={onEdit} />
      <IconButton icon={IconTrash} label={t("delete")} onClick={askToDelete} />
    </>
  );
}
