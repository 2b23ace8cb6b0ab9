import { expect, test } from "vitest";
import { markPlainText, shareMarks } from "./marks";

test("equal figures in several texts each keep their own mark", () => {
  const pieces = [
    { text: "30", lead: "" },
    { text: "30", lead: "" },
    { text: "30", lead: "The North sold " },
  ];
  const texts = ["A record of 30", "See [30](/30) and 130.", "The North sold 30, the South 30."];
  const shares = shareMarks({ pieces, render: (index) => `<${index}>` }, texts);
  const shown = shares.map((marks, place) => markPlainText(texts[place] ?? "", marks).join(""));
  expect(shown).toEqual(["A record of <0>", "See [30](/30) and 130.", "The North sold <2>, the South <1>."]);
});
