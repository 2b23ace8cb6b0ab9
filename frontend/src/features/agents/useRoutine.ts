import { useQuery } from "urql";
import { RoutineQuery } from "./queries";

/** What a schedule has stored about its model calls; nothing for a new one, or while it loads. */
export function useRoutine(scheduleId?: string) {
  const [{ data }] = useQuery({ query: RoutineQuery, variables: { id: scheduleId ?? "" }, pause: !scheduleId });
  return data?.schedule ?? undefined;
}
