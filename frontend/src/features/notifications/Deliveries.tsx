import { Box, Button, Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { type FragmentOf, graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import { WithKindIcon } from "@/features/channels/WithKindIcon";
import type { RunProps } from "@/features/runs/types";
import { DataTable, NameCell } from "@/ui/DataTable";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";
import { StatusBadge } from "@/ui/StatusBadge";
import { Drop, heldForFigures, Resend } from "./queries";

const DeliveryFields = graphql(`
  fragment DeliveryFields on Delivery {
    id status attempts error reasonCode kind destination recipients parts partsSent waitsInLine nextAttemptAt finishedAt
  }
`);
const RunDeliveries = graphql(
  `query RunDeliveries($id: ID!) { run(id: $id) { id deliveries { ...DeliveryFields } } }`,
  [DeliveryFields],
);

type Delivery = FragmentOf<typeof DeliveryFields>;

export default function Deliveries({ run, schedule }: RunProps) {
  const { t } = useTranslation(["notifications", "channels"]);
  const [{ data }] = useQuery({ query: RunDeliveries, variables: { id: run.id } });
  useLiveRefresh(RunChanged, { scheduleId: schedule.id }, RunDeliveries);
  if (!data?.run?.deliveries.length) return null;
  return (
    <Section title={t("deliveries")}>
      <DataTable
        plain
        label={t("deliveries")}
        rows={data.run.deliveries}
        columns={[
          {
            header: t("destination"),
            cell: (delivery) => (
              <>
                <WithKindIcon kind={delivery.kind}>
                  <NameCell
                    name={delivery.destination}
                    detail={delivery.recipients.join(", ") || t(`channels:kind.${delivery.kind}`)}
                  />
                </WithKindIcon>
                <Box hiddenFrom="sm" mt={4}>
                  <State delivery={delivery} />
                </Box>
              </>
            ),
          },
          { header: t("state"), visibleFrom: "sm", cell: (delivery) => <State delivery={delivery} /> },
          { header: t("attempts"), cell: ({ attempts }) => attempts, align: "right", visibleFrom: "sm" },
        ]}
        actions={schedule.canEdit ? (delivery) => <ResendButton delivery={delivery} /> : undefined}
      />
    </Section>
  );
}

function State({ delivery }: { delivery: Delivery }) {
  const { t } = useTranslation("notifications");
  const { status, error, reasonCode, parts, partsSent, waitsInLine, nextAttemptAt, finishedAt } = delivery;
  const waits = status === "PENDING" && (error || reasonCode);
  const notes = [
    reasonCode && t(`reason.${reasonCode}`, reasonCode),
    waitsInLine && !reasonCode && t("waitsInLine"),
    partsSent > 0 && partsSent < parts && t("partsSent", { sent: partsSent, parts }),
  ];
  return (
    <Stack gap={2} maw={420}>
      <Group gap="xs">
        <StatusBadge status={status} />
        {waits && (
          <Text span size="sm">
            {t("nextAttempt")} <RelativeTime time={nextAttemptAt} />
          </Text>
        )}
        {finishedAt && <RelativeTime time={finishedAt} />}
      </Group>
      <Text size="xs" c="dimmed">
        {notes.filter(Boolean).join(" ")}
      </Text>
      {error && (
        <Text size="xs" c="red" style={{ overflowWrap: "anywhere" }}>
          {error}
        </Text>
      )}
    </Stack>
  );
}

function ResendButton({ delivery: { id, status, reasonCode, error } }: { delivery: Delivery }) {
  const { t } = useTranslation("notifications");
  const resend = useAction(Resend);
  const drop = useAction(Drop);
  const pending = status === "PENDING";
  if (reasonCode === "unsubscribed") return null;
  return (
    <>
      {(reasonCode === heldForFigures || (pending && error)) && (
        <Button variant="default" size="xs" loading={drop.pending} onClick={() => drop.run({ id })}>
          {t("drop")}
        </Button>
      )}
      {!pending && (
        <Button variant="default" size="xs" loading={resend.pending} onClick={() => resend.run({ id })}>
          {t(status === "SUPPRESSED" ? "sendAnyway" : "resend")}
        </Button>
      )}
    </>
  );
}
