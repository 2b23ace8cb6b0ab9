import { Code } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { asInput } from "@/features/schedules/stored";
import type { ScheduleProps } from "@/features/schedules/types";
import { formatDuration } from "@/lib/format";
import { Fact, Facts } from "@/ui/Facts";
import { Pings } from "./Pings";
import { valuesOf } from "./values";

const Watch = graphql(`query WatchOverview($id: ID!) { schedule(id: $id) { input } }`);

export default function WatchOverview({ schedule: { id } }: ScheduleProps) {
  const { t } = useTranslation("watches");
  const [{ data }] = useQuery({ query: Watch, variables: { id } });
  const target = data?.schedule && asInput(data.schedule.input).target;
  if (!target || !("watch" in target)) return null;
  const { kind, source, condition, selector } = valuesOf(target.watch);
  const address = source.http.url || source.feed.url;
  return (
    <>
      {address && <Code block>{address}</Code>}
      <Facts>
        {selector && (
          <Fact label={t("selector")}>
            <Code>{selector}</Code>
          </Fact>
        )}
        {condition && (
          <Fact label={t("condition")}>
            <Code>{condition}</Code>
          </Fact>
        )}
        {kind === "heartbeat" && <Fact label={t("grace")}>{formatDuration(source.heartbeat.grace)}</Fact>}
      </Facts>
      {kind === "heartbeat" && <Pings scheduleId={id} />}
    </>
  );
}
