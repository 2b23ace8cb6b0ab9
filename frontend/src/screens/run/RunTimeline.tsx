import { Box, Button, Group, Text, Timeline } from "@mantine/core";
import {
  type Icon,
  IconClock,
  IconFlag,
  IconPlayerPlay,
  IconPoint,
  IconRefresh,
  IconSend,
  IconSparkles,
  IconTool,
} from "@tabler/icons-react";
import { t } from "i18next";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { Elapsed, Reason, startedBy } from "@/features/runs/describe";
import { capitalize } from "@/lib/errors";
import { formatDuration, formatInstant } from "@/lib/format";
import { Section } from "@/ui/Section";
import { runStatus, type Status, StatusBadge, statusColors } from "@/ui/StatusBadge";
import type { Run } from "./queries";
import { RunUsage } from "./RunUsage";
import { type TimelineEntry, timelineOf } from "./timeline";

const stepIcons: Record<string, Icon> = { model: IconSparkles, tool: IconTool };
// A flow's loop can have thousands of steps.
const batch = 100;

interface Look {
  icon: Icon;
  title: string;
  badge?: Status;
  detail?: ReactNode;
  error?: ReactNode;
}

function lookOf(entry: TimelineEntry, run: Run): Look {
  switch (entry.kind) {
    case "due":
      return { icon: IconClock, title: t("runs:timeline.due"), detail: startedBy(run) };
    case "started": {
      const wait = Date.parse(entry.at ?? "") - Date.parse(run.scheduledAt);
      return {
        icon: IconPlayerPlay,
        title: t("runs:timeline.started"),
        detail: wait >= 0 && t("runs:timeline.after", { wait: formatDuration(wait) }),
      };
    }
    case "step": {
      const { kind, name, error, status } = entry.step;
      const kindName = t(`runs:step.${kind}`, { defaultValue: capitalize(kind) });
      return {
        icon: stepIcons[kind] ?? IconPoint,
        title: name || kindName,
        badge: status,
        detail: (
          <>
            {kindName} · <Elapsed {...entry.step} />
          </>
        ),
        error: capitalize(error),
      };
    }
    case "attempt":
      return {
        icon: IconRefresh,
        title: t("runs:timeline.attempt", { number: entry.attempt.number }),
        error: <Reason reason={entry.attempt.reason} />,
      };
    case "ended":
      return {
        icon: IconFlag,
        title: t("runs:timeline.ended"),
        badge: runStatus(run),
        detail: run.usage && <RunUsage usage={run.usage} />,
      };
    case "delivery": {
      const { destination, attempts, error, status } = entry.delivery;
      return {
        icon: IconSend,
        title: t("runs:timeline.delivery", { destination }),
        badge: status,
        detail: attempts > 1 && t("runs:history.retries", { count: attempts - 1 }),
        error: status === "FAILED" && error,
      };
    }
  }
}

export function RunTimeline({ run }: { run: Run }) {
  const { t } = useTranslation("runs");
  const [shown, setShown] = useState(batch);
  const entries = timelineOf(run);
  return (
    <Section title={t("timeline.title")}>
      <Timeline bulletSize={26} lineWidth={1}>
        {entries.slice(0, shown).map((entry) => {
          const { icon: Glyph, title, badge, detail, error } = lookOf(entry, run);
          const color = entry.kind === "due" || entry.kind === "started" ? "gray" : statusColors[badge ?? entry.status];
          return (
            <Timeline.Item
              key={entry.key}
              bullet={<Glyph size={14} aria-hidden />}
              style={{ marginTop: 0, paddingBottom: 14 }}
              styles={{
                itemBullet: {
                  border: 0,
                  background: `var(--mantine-color-${color}-light)`,
                  color: `var(--mantine-color-${color}-light-color)`,
                },
              }}
            >
              <Group justify="space-between" align="flex-start" wrap="nowrap" gap="xs" pt={2}>
                <Box miw={0} style={{ overflowWrap: "anywhere" }}>
                  <Group gap="2px 8px">
                    <Text size="sm" fw={550}>
                      {title}
                    </Text>
                    {badge && <StatusBadge status={badge} />}
                  </Group>
                  {detail && (
                    <Text size="xs" c="dimmed">
                      {detail}
                    </Text>
                  )}
                  {error && (
                    <Text size="xs" c="red" lineClamp={4}>
                      {error}
                    </Text>
                  )}
                </Box>
                {entry.at && (
                  <Text component="time" dateTime={entry.at} size="xs" c="dimmed" flex="none" mt={2}>
                    {formatInstant(entry.at, { timeStyle: "medium", hourCycle: "h23" })}
                  </Text>
                )}
              </Group>
            </Timeline.Item>
          );
        })}
      </Timeline>
      {entries.length > shown && (
        <Button variant="default" onClick={() => setShown(shown + batch)}>
          {t("showMore")}
        </Button>
      )}
    </Section>
  );
}
