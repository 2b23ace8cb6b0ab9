import { Alert, Badge, Spoiler, Stack, Text, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { formatDuration } from "@/lib/format";
import { CopyField } from "@/ui/CopyField";
import { DataTable } from "@/ui/DataTable";
import { RelativeTime } from "@/ui/RelativeTime";

const Heartbeat = graphql(`
  query HeartbeatPings($id: ID!) {
    schedule(id: $id) {
      id
      inboundHook { id }
      heartbeat { url crontabLine pings { at signal exitCode duration body } }
    }
  }
`);

const colors = { START: "blue", SUCCESS: "green", FAILURE: "red", LOG: "gray" };

/** Where a heartbeat's job reports, and what it has reported. */
export function Pings({ scheduleId }: { scheduleId: string }) {
  const { t } = useTranslation("watches");
  const [{ data }] = useQuery({ query: Heartbeat, variables: { id: scheduleId } });
  useLiveRefresh(ScheduleChanged, {}, Heartbeat);
  const heartbeat = data?.schedule?.heartbeat;
  if (!heartbeat) return null;
  const { url, crontabLine, pings } = heartbeat;
  return (
    <Stack component="section" aria-label={t("pings.title")} gap="xs">
      <Title order={3}>{t("pings.title")}</Title>
      {!data.schedule?.inboundHook && (
        <Alert role="note" color="orange">
          {t("needsHook")}
        </Alert>
      )}
      {url && <CopyField label={t("pings.address")} value={url} />}
      {crontabLine && <CopyField label={t("pings.crontab")} description={t("pings.crontabHint")} value={crontabLine} />}
      <DataTable
        label={t("pings.title")}
        rows={pings.map((ping, place) => ({ ...ping, id: `${ping.at} ${place}` }))}
        empty={
          <Text size="sm" c="dimmed">
            {t("pings.none")}
          </Text>
        }
        columns={[
          { header: t("pings.at"), cell: ({ at }) => <RelativeTime time={at} /> },
          {
            header: t("pings.signal"),
            cell: ({ signal, exitCode }) => (
              <Badge color={colors[signal]} miw="max-content">
                {exitCode ? t("pings.exitCode", { exitCode }) : t(`pings.${signal}`)}
              </Badge>
            ),
          },
          { header: t("pings.duration"), cell: ({ duration }) => duration !== null && formatDuration(duration) },
          {
            header: t("pings.body"),
            cell: ({ body }) => (
              <Spoiler maxHeight={54} showLabel={t("showMore")} hideLabel={t("showLess")} fz="xs">
                <Text size="xs" ff="monospace" style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
                  {body}
                </Text>
              </Spoiler>
            ),
          },
        ]}
      />
    </Stack>
  );
}
