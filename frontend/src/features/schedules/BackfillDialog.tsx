import { Alert, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { day } from "@/lib/format";
import { fromWallTime, toWallTime } from "@/lib/wallTime";
import { FormDialog } from "@/ui/FormDialog";
import { notifySuccess } from "@/ui/notify";
import { ErrorAlert } from "@/ui/QueryState";
import type { ScheduleHead } from "./queries";

const BackfillCount = graphql(`
  query BackfillCount($scheduleId: ID!, $from: Time!, $to: Time!) {
    backfillCount(scheduleId: $scheduleId, from: $from, to: $to)
  }
`);

const Backfill = graphql(`
  mutation Backfill($scheduleId: ID!, $from: Time!, $to: Time!, $confirmCount: Int!) {
    backfill(scheduleId: $scheduleId, from: $from, to: $to, confirmCount: $confirmCount)
  }
`);

export default function BackfillDialog({ schedule, onClose }: { schedule: ScheduleHead; onClose(): void }) {
  const { t } = useTranslation("schedules");
  const { id, name, timeZone } = schedule;
  const [from, setFrom] = useState(() => toWallTime(Date.now() - 7 * day, timeZone));
  const [to, setTo] = useState(() => toWallTime(Date.now(), timeZone));
  const range = { scheduleId: id, from: fromWallTime(from, timeZone) ?? "", to: fromWallTime(to, timeZone) ?? "" };
  const complete = Boolean(range.from && range.to);
  const [{ data, error, fetching }, recount] = useQuery({ query: BackfillCount, variables: range, pause: !complete });
  const count = complete && !fetching && !error ? data?.backfillCount : undefined;
  const backfill = useAction(Backfill);

  async function start() {
    if (!count) return;
    const done = await backfill.run({ ...range, confirmCount: count });
    if (!done) return recount({ requestPolicy: "network-only" });
    notifySuccess(t("done.started", { count: done.backfill }));
    onClose();
  }

  return (
    <FormDialog
      title={t("backfill.title", { name })}
      size={520}
      onClose={onClose}
      onSubmit={start}
      pending={backfill.pending}
      submitDisabled={!count}
      submitLabel={count ? t("backfill.start", { count }) : t("backfill.idle")}
    >
      <Text size="sm">{t("backfill.help", { timeZone })}</Text>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <TextInput
          type="datetime-local"
          max="9999-12-31T23:59"
          label={t("backfill.from")}
          value={from}
          onChange={(event) => setFrom(event.currentTarget.value)}
        />
        <TextInput
          type="datetime-local"
          max="9999-12-31T23:59"
          label={t("backfill.to")}
          value={to}
          onChange={(event) => setTo(event.currentTarget.value)}
        />
      </SimpleGrid>
      {complete && error && <ErrorAlert error={error} />}
      {count !== undefined && (
        <Alert role="status" color={count ? undefined : "gray"} py="xs">
          {count ? t("backfill.count", { count }) : t("backfill.nothing")}
        </Alert>
      )}
    </FormDialog>
  );
}
