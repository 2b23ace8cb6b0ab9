import { useCallback, useState } from "react";
import { useQuery } from "urql";
import { ScheduleChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import type { Row } from "./ScheduleRow";

const StillThere = graphql(`query StillThere($ids: [ID!]) { schedules(filter: { ids: $ids }) { nodes { id } } }`);

/**
 * The rows to show, and the ids of the selected ones. While any is selected, the rows hold still: they go on showing
 * changes, but none is added or moves, and only a deleted one goes. Another `pageKey` clears the selection.
 */
export function useSelection(pageKey: string, live: Row[]) {
  const [selected, setSelected] = useState<string[]>([]);
  const [held, setHeld] = useState({ pageKey, rows: live });
  if (held.pageKey !== pageKey) {
    setSelected([]);
    setHeld({ pageKey, rows: live });
  } else if (selected.length === 0 && held.rows !== live) {
    setHeld({ pageKey, rows: live });
  }

  // A held row that has left the live page may have moved or been deleted. Only the server can tell which.
  const liveById = new Map(live.map((row) => [row.id, row]));
  const heldIds = held.rows.map(({ id }) => id);
  const someLeft = heldIds.some((id) => !liveById.has(id));
  const [{ data }] = useQuery({ query: StillThere, variables: { ids: heldIds }, pause: !someLeft });
  useLiveRefresh(ScheduleChanged, someLeft ? {} : null, StillThere);

  function exists({ id }: Row): boolean {
    if (liveById.has(id) || !data) return true;
    return data.schedules.nodes.some((schedule) => schedule.id === id);
  }
  const rows = held.rows.filter(exists).map((row) => liveById.get(row.id) ?? row);

  const stillSelected = selected.filter((id) => rows.some((row) => row.id === id));
  if (held.pageKey === pageKey && stillSelected.length < selected.length) setSelected(stillSelected);

  const toggle = useCallback((id: string) => {
    setSelected((ids) => (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]));
  }, []);
  return { rows, selected, setSelected, toggle };
}
