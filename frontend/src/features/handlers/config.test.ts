import { expect, test } from "vitest";
import { changedSettings, requestOf } from "./config";

const stored = { url: "https://example.com", headers: { Accept: "text/csv" }, body: { day: 1 } };

test("a stored call opens as a POST, with its headers as rows and its body as text", () => {
  expect(requestOf(stored)).toEqual({
    method: "POST",
    url: "https://example.com",
    headers: [{ name: "Accept", value: "text/csv" }],
    body: '{\n  "day": 1\n}',
  });
});

test.each([
  { edit: { url: "https://example.org" }, patch: { url: "https://example.org" } },
  { edit: { body: "" }, patch: { body: undefined } },
  {
    edit: {
      headers: [
        { name: "", value: "" },
        { name: "X-Shop", value: "7" },
      ],
    },
    patch: { headers: { "X-Shop": "7" } },
  },
])("the edit $edit changes only its own setting", ({ edit, patch }) => {
  const before = requestOf(stored);
  expect(changedSettings(before, { ...before, ...edit })).toStrictEqual(patch);
});
