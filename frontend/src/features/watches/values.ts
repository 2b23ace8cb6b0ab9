import type { Schema } from "@/api/graphql";
import { hour } from "@/lib/format";

type Watch = Schema<"WatchTargetInput">;

export const sourceKinds = ["sql", "http", "feed", "mailbox", "heartbeat"] as const;

interface Sources {
  sql: Schema<"FlowSqlActionInput">;
  http: Schema<"FlowHttpActionInput">;
  feed: Schema<"FeedSourceInput">;
  mailbox: Schema<"MailboxSourceInput">;
  heartbeat: Schema<"HeartbeatSourceInput">;
}

/** Shaped like the input, with every kind of source, so that going back to one loses nothing. */
export function valuesOf(watch?: Watch) {
  const stored: Partial<Sources> = watch?.source ?? {};
  const source: Sources = {
    sql: { databaseId: "", query: "", ...stored.sql },
    http: { method: "GET", url: "", headers: [], ...stored.http },
    feed: { url: "", ...stored.feed },
    mailbox: { host: "", port: 993, security: "TLS", username: "", password: "", folder: "", ...stored.mailbox },
    heartbeat: { grace: hour, ...stored.heartbeat },
  };
  return {
    kind: sourceKinds.find((kind) => stored[kind]) ?? "sql",
    source,
    condition: watch?.condition ?? "",
    checks: watch?.checks || ("" as const),
    remindEvery: watch?.remindEvery || null,
    itemsPath: watch?.itemsPath ?? "",
    itemKey: watch?.itemKey ?? "",
    selector: watch?.selector ?? "",
    /** The member of `then` and an id, with a blank between. */
    worker: Object.entries(watch?.then ?? {})[0]?.join(" ") ?? "",
  };
}

export type WatchValues = ReturnType<typeof valuesOf>;

export const alarms = ({ kind, condition }: WatchValues) => kind === "heartbeat" || condition.trim() !== "";

/** Leaves out what was typed for another kind of source. */
export function inputOf(values: WatchValues): Watch {
  const { kind, source, condition, checks, remindEvery, itemsPath, itemKey, selector, worker } = values;
  return {
    source: { [kind]: source[kind] } as Watch["source"],
    ...(kind !== "heartbeat" && { condition }),
    ...(alarms(values) && { checks: checks || null, remindEvery }),
    ...(kind === "http" && { itemsPath, selector }),
    ...((kind === "http" || kind === "sql") && { itemKey }),
    // biome-ignore lint/suspicious/noThenProperty: it is the API's name
    ...(worker && { then: Object.fromEntries([worker.split(" ")]) as Watch["then"] }),
  };
}
