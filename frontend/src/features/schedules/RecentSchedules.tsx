import { ActionIcon, Box, Group, Text, UnstyledButton } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconChevronDown, IconChevronRight, IconPlus } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { maySchedule, useViewer } from "@/api/viewer";
import { statusFill } from "@/ui/StatusBadge";

const Recent = graphql(`
  query RecentSchedules {
    schedules(first: 8, order: UPDATED, filter: { sources: [USER, AGENT] }) {
      nodes { id name state alarm conversation { id } }
    }
  }
`);

interface RecentSchedulesProps {
  /** The navigation's styles. */
  classes: Record<string, string>;
  onLeave(): void;
}

export function RecentSchedules({ classes, onLeave }: RecentSchedulesProps) {
  const { t } = useTranslation();
  const viewer = useViewer();
  const [open, setOpen] = useLocalStorage({ key: "belfry.recent", defaultValue: true, getInitialValueInEffect: false });
  const [{ data }] = useQuery({ query: Recent, pause: !open });
  // Always on: it also keeps the socket open, by which the app knows that it is offline.
  useLiveRefresh(ScheduleChanged, {}, Recent);
  const Chevron = open ? IconChevronDown : IconChevronRight;

  return (
    <div>
      <Group className={classes.heading} justify="space-between" pr={2}>
        <UnstyledButton fz="inherit" py={3} aria-expanded={open} onClick={() => setOpen(!open)}>
          <Group gap={4} component="span">
            {t("shell.recent")}
            <Chevron size={13} aria-hidden />
          </Group>
        </UnstyledButton>
        {maySchedule(viewer) && (
          <ActionIcon
            component={Link}
            to="/scheduler/new"
            onClick={onLeave}
            variant="transparent"
            c="inherit"
            size={24}
            aria-label={t("shell.addSchedule")}
          >
            <IconPlus size={15} aria-hidden />
          </ActionIcon>
        )}
      </Group>
      {open &&
        data?.schedules.nodes.map(({ id, name, state, alarm, conversation }) => (
          <Link
            key={id}
            {...(conversation
              ? { to: "/c/$conversationId", params: { conversationId: conversation.id } }
              : { to: "/scheduler", search: { schedule: id } })}
            className={classes.link}
            onClick={onLeave}
          >
            <Box
              role="img"
              aria-label={t(`status.${alarm ? "ALARM" : state}`)}
              w={8}
              h={8}
              mx={5}
              bdrs="50%"
              flex="none"
              bg={alarm || state === "ACTIVE" ? statusFill(alarm ? "ALARM" : state) : "gray.6"}
            />
            <Text span inherit truncate>
              {name}
            </Text>
          </Link>
        ))}
    </div>
  );
}
