import { expect, test } from "vitest";
import type { Schema } from "@/api/graphql";
import { inputOf, valuesOf } from "./values";

type Watch = Schema<"WatchTargetInput">;

test.each<Watch>([
  { source: { sql: { databaseId: "db_1", query: "SELECT 1" } }, condition: "", itemKey: "id" },
  { source: { feed: { url: "https://example.com/feed" } }, condition: "count == 0", checks: 2, remindEvery: 60_000 },
  {
    source: { feed: { url: "https://a.example", moreUrls: ["https://b.example"] } },
    condition: "",
    itemKey: "link",
    newOnly: true,
    tellExisting: true,
  },
  { source: { heartbeat: { grace: 60_000 } }, checks: null, remindEvery: null },
  // biome-ignore lint/suspicious/noThenProperty: it is the API's name
  { source: { feed: { url: "https://example.com/feed" } }, condition: "", then: { agentId: "agt_1" } },
])("%j is saved as it was opened", (watch) => {
  expect(inputOf(valuesOf(watch))).toEqual(watch);
});

test("what was typed for another kind of source is left out", () => {
  const typed = valuesOf({ source: { http: { url: "https://example.com" } }, selector: ".price", itemKey: "sku" });
  expect(inputOf({ ...typed, kind: "feed" })).toEqual({ source: { feed: { url: "" } }, condition: "" });
});
