import { expect, test } from "vitest";
import { prettyJson } from "./json";

test("JSON is indented with its digits as they are", () => {
  expect(prettyJson('{"n":9007199254740993,"a":[1.10, {}],"s":"a, \\"b\\": ["}')).toBe(
    '{\n  "n": 9007199254740993,\n  "a": [\n    1.10,\n    {}\n  ],\n  "s": "a, \\"b\\": ["\n}',
  );
  expect(prettyJson("42")).toBeNull();
  expect(prettyJson("[see below]")).toBeNull();
});
