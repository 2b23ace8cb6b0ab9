import { Box, CloseButton, Paper, SimpleGrid, Text } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconCircleCheckFilled, IconCircleDashed } from "@tabler/icons-react";
import { type ReactNode, useEffect } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useViewer } from "@/api/viewer";
import { TextLink } from "@/ui/links";

const Progress = graphql(`
  query FirstRunProgress {
    models { id }
    channels { id }
    schedules(first: 20, filter: { sources: [USER] }) {
      nodes { id runCount failureCount }
    }
  }
`);

/** The first steps, until they are taken or the user puts the list away. */
export function Checklist() {
  const { t } = useTranslation("schedules");
  const { id, admin } = useViewer();
  const [hidden, setHidden] = useLocalStorage({
    key: `belfry.checklist.${id}`,
    defaultValue: false,
    getInitialValueInEffect: false,
  });
  const [{ data }] = useQuery({ query: Progress, pause: hidden });
  useLiveRefresh(ScheduleChanged, hidden ? null : {}, Progress);

  const schedules = data?.schedules.nodes ?? [];
  const hasRun = schedules.some(({ runCount, failureCount }) => runCount > failureCount);
  const finished = schedules.length >= 5 || (hasRun && (!admin || Boolean(data?.channels.length)));
  useEffect(() => {
    if (finished) setHidden(true);
  }, [finished, setHidden]);
  if (hidden || finished || !data) return null;

  const [first] = schedules;
  return (
    <Paper component="section" aria-label={t("checklist.title")} withBorder p="md" pos="relative">
      <Text fw={620} mb="xs">
        {t("checklist.title")}
      </Text>
      <CloseButton
        pos="absolute"
        top={10}
        right={10}
        aria-label={t("checklist.hide")}
        onClick={() => setHidden(true)}
      />
      <SimpleGrid cols={{ base: 1, xs: 2, lg: admin ? 4 : 3 }} spacing="md" verticalSpacing="sm">
        <Step
          done={data.models.length > 0}
          title={admin ? <TextLink to="/settings/providers">{t("checklist.model")}</TextLink> : t("checklist.model")}
        >
          {admin ? t("checklist.modelHelp") : t("checklist.modelAsk")}
        </Step>
        <Step done={Boolean(first)} title={<TextLink to="/scheduler/new">{t("checklist.schedule")}</TextLink>}>
          {admin && data.models.length === 0 ? (
            <>
              {t("checklist.noModel")}{" "}
              <TextLink to="/scheduler/new" search={{ target: "HANDLER" }}>
                {t("checklist.http")}
              </TextLink>
            </>
          ) : (
            t("checklist.scheduleHelp")
          )}
        </Step>
        <Step
          done={hasRun}
          title={
            first ? (
              <TextLink to="/scheduler" search={{ schedule: first.id }}>
                {t("checklist.run")}
              </TextLink>
            ) : (
              t("checklist.run")
            )
          }
        >
          {t("checklist.runHelp")}
        </Step>
        {admin && (
          <Step
            done={data.channels.length > 0}
            title={<TextLink to="/settings/channels">{t("checklist.channel")}</TextLink>}
          >
            {t("checklist.channelHelp")}
          </Step>
        )}
      </SimpleGrid>
    </Paper>
  );
}

function Step({ done, title, children }: { done: boolean; title: ReactNode; children: ReactNode }) {
  const { t } = useTranslation("schedules");
  const Mark = done ? IconCircleCheckFilled : IconCircleDashed;
  return (
    <Box display="flex" style={{ gap: 8 }}>
      <Mark
        size={20}
        role="img"
        aria-label={done ? t("checklist.done") : t("checklist.open")}
        color={`var(--mantine-color-${done ? "green-text" : "dimmed"})`}
        style={{ flex: "none" }}
      />
      <div>
        <Text component="div" size="sm" fw={550}>
          {title}
        </Text>
        <Text size="xs" c="dimmed">
          {children}
        </Text>
      </div>
    </Box>
  );
}
