import { SimpleGrid, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { WithKindIcon } from "@/features/channels/WithKindIcon";
import type { ScheduleProps } from "@/features/schedules/types";
import { NameCell } from "@/ui/DataTable";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";

const Notifications = graphql(`
  query ScheduleNotifications($id: ID!) {
    schedule(id: $id) { id notifications { id kind channel { id name } urlHost when recipients } unsubscribed { address createdAt } }
  }
`);

export default function ScheduleNotifications({ schedule }: ScheduleProps) {
  const { t } = useTranslation("notifications");
  const [{ data }] = useQuery({ query: Notifications, variables: { id: schedule.id } });
  if (!data?.schedule?.notifications.length) return null;
  return (
    <Section title={t("title")}>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        {data.schedule.notifications.map(({ id, kind, channel, urlHost, when, recipients }) => (
          <WithKindIcon key={id} kind={kind}>
            <NameCell name={channel?.name ?? urlHost} detail={[t(`when.${when}`), ...recipients].join(" · ")} />
          </WithKindIcon>
        ))}
      </SimpleGrid>
      {data.schedule.unsubscribed.length > 0 && (
        <Stack gap={2} role="group" aria-label={t("unsubscribed")}>
          <Text size="sm" fw={550}>
            {t("unsubscribed")}
          </Text>
          {data.schedule.unsubscribed.map(({ address, createdAt }) => (
            <Text key={address} size="sm" style={{ overflowWrap: "anywhere" }}>
              {address} · <RelativeTime time={createdAt} />
            </Text>
          ))}
        </Stack>
      )}
    </Section>
  );
}
