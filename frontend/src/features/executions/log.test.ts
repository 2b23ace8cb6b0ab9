import { expect, test } from "vitest";
import { append, tail } from "./log";

const pieces = ["one\n", "two\n", "three\n"].map((text, seq) => ({ seq, text, stderr: false }));
const texts = (limit: number) => tail(pieces, limit).shown.map(({ text }) => text);

test("a log that is sent again from the start is not doubled", () => {
  expect(append(pieces.slice(0, 2), pieces)).toEqual(pieces);
});

test("the tail holds the last characters, and knows when it is cut", () => {
  expect(texts(8)).toEqual(["o\n", "three\n"]);
  expect(texts(6)).toEqual(["three\n"]);
  expect([6, 13, 14].map((limit) => tail(pieces, limit).cut)).toEqual([true, true, false]);
});

test("a terminal's colour codes are left out", () => {
  expect(tail([{ seq: 0, stderr: false, text: "\u001b[1;31mred\u001b[0m" }], 100).shown[0]?.text).toBe("red");
});
