import type { Schema } from "@/api/graphql";
import { withoutEmptyHeaders } from "@/features/http/request";
import { hour } from "@/lib/format";

type Watch = Schema<"WatchTargetInput">;

export const sourceKinds = ["sql", "http", "feed", "mailbox", "heartbeat"] as const;
export type SourceKind = (typeof sourceKinds)[number];

/** What can tell the entries of a feed apart. */
export const entryKeys = ["id", "link", "title"];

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
    label: watch?.label ?? "",
    newOnly: watch?.newOnly ?? false,
    tellExisting: watch?.tellExisting ?? false,
    pageLimit: watch?.pageLimit || ("" as const),
    checks: watch?.checks || ("" as const),
    remindEvery: watch?.remindEvery || null,
    itemsPath: watch?.itemsPath ?? "",
    itemKey: watch?.itemKey ?? "",
    selector: watch?.selector ?? "",
    /** What works on the news, as the value of its Select: the member of `then`, a space and the id, like `agentId agt_1`. */
    worker: Object.entries(watch?.then ?? {})[0]?.join(" ") ?? "",
  };
}

export type WatchValues = ReturnType<typeof valuesOf>;

/** Whether the watch raises an alarm. Any other watch reports what is new or has changed. */
export function alarms({ kind, condition }: WatchValues): boolean {
  return kind === "heartbeat" || condition.trim() !== "";
}

/** Leaves out what was typed for another kind of source. */
export function inputOf(values: WatchValues): Watch {
  const { kind, source } = values;
  const chosenSource = kind === "http" ? withoutEmptyHeaders(source.http) : source[kind];
  const watch: Watch = { source: { [kind]: chosenSource } as Watch["source"] };

  if (kind !== "heartbeat") watch.condition = values.condition;
  if (alarms(values)) {
    watch.checks = values.checks || null;
    watch.remindEvery = values.remindEvery;
  }
  if (watch.condition && values.label) watch.label = values.label;
  if (!alarms(values) && values.newOnly) watch.newOnly = true;
  if (!alarms(values) && values.tellExisting) watch.tellExisting = true;
  if (kind === "http") {
    watch.itemsPath = values.itemsPath;
    watch.selector = values.selector;
    if (values.pageLimit) watch.pageLimit = values.pageLimit;
  }
  if (kind === "http" || kind === "sql") watch.itemKey = values.itemKey;
  if (kind === "feed" && entryKeys.includes(values.itemKey.toLowerCase())) watch.itemKey = values.itemKey;
  // biome-ignore lint/suspicious/noThenProperty: it is the API's name
  if (values.worker) watch.then = Object.fromEntries([values.worker.split(" ")]) as Watch["then"];
  return watch;
}
