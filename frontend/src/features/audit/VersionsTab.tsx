import { Badge, Box, Button, Group, Paper, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import type { ScheduleProps } from "@/features/schedules/types";
import { Changes } from "@/ui/Changes";
import { confirm } from "@/ui/ConfirmDialog";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";

const Versions = graphql(`
  query ScheduleVersions($id: ID!, $first: Int!) {
    schedule(id: $id) {
      id
      versions(first: $first) { number createdAt author { id name } changes { field before: beforeNamed after: afterNamed } }
    }
  }
`);
const Restore = graphql(`
  mutation RestoreScheduleVersion($id: ID!, $version: Int!, $expectedVersion: Int) {
    restoreScheduleVersion(id: $id, version: $version, expectedVersion: $expectedVersion) { id }
  }
`);

const pageSize = 20;
const largestPage = 500;

export default function VersionsTab({ schedule }: ScheduleProps) {
  const { t } = useTranslation("audit");
  const [first, setFirst] = useState(pageSize);
  const query = useQuery({ query: Versions, variables: { id: schedule.id, first } });
  const restore = useAction(Restore, { mayStopSchedules: true, success: t("versions.restored") });

  async function askRestore(version: number) {
    const question = { title: t("versions.restoreTitle", { version }), message: t("versions.restoreMessage") };
    const sure = await confirm({ ...question, confirmLabel: t("versions.restore"), danger: false });
    if (sure) {
      await restore.run({ id: schedule.id, version, expectedVersion: schedule.version });
    }
  }

  return (
    <QueryState query={query}>
      {(data) => {
        const versions = data.schedule?.versions ?? [];
        return (
          <Stack gap="xs">
            {versions.map(({ number, createdAt, author, changes }, index) => (
              <Paper key={number} component="article" aria-label={t("versions.number", { number })} withBorder p="sm">
                <Group justify="space-between" wrap="nowrap">
                  <Box>
                    <Text size="sm" fw={600}>
                      {t("versions.number", { number })}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {author?.name ?? t("versions.unknownAuthor")} · <RelativeTime time={createdAt} />
                    </Text>
                  </Box>
                  {index === 0 && <Badge color="gray">{t("versions.current")}</Badge>}
                  {index > 0 && schedule.canEdit && (
                    <Button variant="default" size="xs" onClick={() => askRestore(number)}>
                      {t("versions.restore")}
                    </Button>
                  )}
                </Group>
                {changes.length === 0 ? (
                  <Text size="sm" c="dimmed" mt="xs">
                    {t(number === 1 ? "versions.created" : "versions.unchanged")}
                  </Text>
                ) : (
                  <Changes changes={changes} />
                )}
              </Paper>
            ))}
            {versions.length === first && first < largestPage && (
              <Button variant="subtle" onClick={() => setFirst(first + pageSize)}>
                {t("showMore")}
              </Button>
            )}
          </Stack>
        );
      }}
    </QueryState>
  );
}
