import { expect, test } from "vitest";
import { errorUnder } from "@/lib/errors";
import { changedSettings, mask, requestErrors, requestOf } from "./config";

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

test("a stored secret has no value in the editor, and is kept when another header changes", () => {
  const before = requestOf({ headers: { Authorization: mask } });
  expect(before.headers).toEqual([{ name: "Authorization", value: null, secret: true }]);
  const headers = [...(before.headers ?? []), { name: "X-Shop", value: "7" }];
  expect(changedSettings(before, { ...before, headers })).toEqual({ headers: { Authorization: mask, "X-Shop": "7" } });
});

test("a header's error is shown on its row alone", () => {
  const request = requestOf({ headers: { Accept: "text/csv", "X-Day": "{{dat}}" } });
  const errorAt = requestErrors(request, (path) => errorUnder({ "headers.X-Day": "Unknown" }, path));
  const paths = ["headers", "headers.0.value", "headers.1.name", "headers.1.value"];
  expect(paths.map(errorAt)).toEqual([undefined, undefined, undefined, "Unknown"]);
});

test("a stored secret that is renamed is not saved as an empty header", () => {
  const before = requestOf({ headers: { "X-Key": mask } });
  const headers = [{ name: "X-Token", value: "", secret: true }];
  expect(changedSettings(before, { ...before, headers })).toEqual({ headers: { "X-Token": mask } });
});
