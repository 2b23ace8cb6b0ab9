import { expect, test } from "vitest";
import { resultFields, sampleOf } from "./outputSchema";

const schema = {
  type: "object",
  properties: {
    title: { type: "string" },
    data: { anyOf: [{ type: "null" }, { $ref: "#/$defs/data" }] },
    rows: { type: "array", items: { properties: { trend: { enum: ["up", "down"] } } } },
  },
  $defs: { data: { properties: { count: { type: ["integer", "null"] } } } },
};

test("lists the fields of a schema, through references and unions", () => {
  expect(resultFields(schema)).toEqual(["result.title", "result.data.count", "result.rows"]);
  expect(resultFields(null)).toEqual([]);
});

test("makes a sample in the schema's shape", () => {
  expect(sampleOf(schema)).toEqual({ title: "‹title›", data: { count: 42 }, rows: [{ trend: "up" }] });
});

test("stops in a schema that contains itself", () => {
  expect(resultFields({ properties: { next: { $ref: "#" } } })).toEqual(["result.next.next.next.next"]);
});
