import { expect, test } from "vitest";
import { keepingStored, repeatsName, withoutEmptyHeaders } from "./request";

test.each([
  { header: { name: "", value: "" }, saved: false },
  { header: { name: "", value: "", secret: true }, saved: false },
  { header: { name: "Accept", value: "" }, saved: true },
  { header: { name: "", value: "text/csv" }, saved: true },
  { header: { name: "Authorization", value: null, secret: true }, saved: true },
])("the row $header is saved: $saved", ({ header, saved }) => {
  expect(withoutEmptyHeaders({ url: "", headers: [header] }).headers).toEqual(saved ? [header] : []);
});

test("a repeated name is found in the later row, whatever its case", () => {
  const headers = ["Accept", "", "accept", ""].map((name) => ({ name }));
  expect(headers.map((_, index) => repeatsName(headers, index))).toEqual([false, false, true, false]);
});

test.each([
  { name: "X-Key", value: "", saved: null },
  { name: "x-key", value: "", saved: null },
  { name: "X-Key", value: "new", saved: "new" },
  { name: "X-Other", value: "", saved: "" },
])("with X-Key stored, $name: $value is saved as $saved", ({ name, value, saved }) => {
  expect(keepingStored({ name, value }, [{ name: "X-Key", secret: true }]).value).toBe(saved);
});
