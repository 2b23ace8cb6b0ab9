import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { ScheduleProps } from "@/features/schedules/types";
import { RouteCheck } from "./RouteCheck";

const Target = graphql(`query ScheduleScriptTarget($id: ID!) { schedule(id: $id) { target { id config } } }`);

/** Whether a schedule's script could start now. */
export default function ScheduleRoute({ schedule }: ScheduleProps) {
  const target = useQuery({ query: Target, variables: { id: schedule.id } })[0].data?.schedule?.target;
  if (!target) return null;
  const config = typeof target.config === "object" ? target.config : {};
  return <RouteCheck target={{ ...config, scriptId: target.id }} scheduleId={schedule.id} />;
}
