import { Box, Group, Text, ThemeIcon } from "@mantine/core";
import {
  IconAlarm,
  IconAlertTriangle,
  IconCheck,
  IconClockExclamation,
  IconCoin,
  IconDeviceDesktopOff,
  IconFlag,
  IconHandStop,
  IconKeyOff,
  IconMailOff,
  IconPlayerStop,
  IconSendOff,
  IconUserOff,
  IconWebhookOff,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql } from "@/api/graphql";
import { HeldMessages } from "@/features/notifications/HeldMessages";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { RelativeTime } from "@/ui/RelativeTime";
import { StatusBadge } from "@/ui/StatusBadge";

export const AlertFields = graphql(`
  fragment AlertFields on Alert { id kind subject detail scheduleId runId occurrences lastAt resolvedAt recovered read }
`);

export const looks = {
  MISSED: { icon: IconClockExclamation, color: "orange" },
  DEAD_LETTER: { icon: IconPlayerStop, color: "red" },
  DELIVERY_FAILED: { icon: IconSendOff, color: "red" },
  BUDGET: { icon: IconCoin, color: "orange" },
  APPROVAL: { icon: IconHandStop, color: "orange" },
  RUN_FAILED: { icon: IconAlertTriangle, color: "red" },
  DEVICE_OFFLINE: { icon: IconDeviceDesktopOff, color: "red" },
  FREE_MODELS: { icon: IconCoin, color: "orange" },
  CHANNEL_GONE: { icon: IconSendOff, color: "orange" },
  MESSAGE_HELD: { icon: IconHandStop, color: "orange" },
  UNSUBSCRIBED: { icon: IconSendOff, color: "gray" },
  FIGURE_FLAGGED: { icon: IconFlag, color: "orange" },
  WATCH_ALARM: { icon: IconAlarm, color: "red" },
  SIGN_IN_LAPSED: { icon: IconKeyOff, color: "red" },
  ROUTE_ENDED: { icon: IconSendOff, color: "red" },
  WEBHOOK_ENDED: { icon: IconWebhookOff, color: "red" },
  MAIL_REFUSED: { icon: IconMailOff, color: "red" },
  USER_GONE: { icon: IconUserOff, color: "orange" },
};

export function AlertRow({ alert, onRead }: { alert: FragmentOf<typeof AlertFields>; onRead(): void }) {
  const { t } = useTranslation("inbox");
  const { kind, subject, detail, occurrences, lastAt, resolvedAt, read } = alert;
  const { icon: Glyph, color } = looks[kind];
  const headline = t(`kind.${kind}`, { subject, count: occurrences });
  // A reader's comment is the news itself, and no aside.
  const isComment = kind === "FIGURE_FLAGGED";
  return (
    <Group gap="sm" wrap="nowrap" align="flex-start" px="md" py="sm">
      <ThemeIcon variant="light" color={resolvedAt ? "gray" : color} size={32}>
        <Glyph size={18} stroke={1.6} aria-hidden />
      </ThemeIcon>
      <Box flex={1} miw={0} style={{ overflowWrap: "anywhere" }}>
        <Group gap="xs">
          <Text size="sm" fw={read ? 400 : 650}>
            <AlertLink alert={alert}>{headline}</AlertLink>
          </Text>
          {resolvedAt && alert.recovered && <StatusBadge status="COMPLETED" label={t("recovered")} />}
          {resolvedAt && !alert.recovered && <StatusBadge status="ENDED" />}
        </Group>
        {isComment && <Text size="sm">{detail}</Text>}
        <Text size="xs" c="dimmed">
          <RelativeTime time={lastAt} />
          {detail && !isComment && ` · ${detail}`}
        </Text>
        {kind === "MESSAGE_HELD" && !resolvedAt && <HeldMessages runId={alert.runId} />}
      </Box>
      {!read && <IconButton icon={IconCheck} label={t("markRead")} onClick={onRead} />}
    </Group>
  );
}

/** Leads to the run that an alert is about, or else to its schedule. A stopped schedule is resumed in its own pane. */
function AlertLink({ alert, children }: { alert: FragmentOf<typeof AlertFields>; children: string }) {
  const { kind, runId, scheduleId } = alert;
  if (runId && kind !== "DEAD_LETTER") {
    return (
      <TextLink to="/runs/$runId" params={{ runId }}>
        {children}
      </TextLink>
    );
  }
  if (scheduleId) {
    return (
      <TextLink to="/scheduler" search={{ schedule: scheduleId }}>
        {children}
      </TextLink>
    );
  }
  return children;
}
