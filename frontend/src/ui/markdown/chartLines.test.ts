import { expect, test } from "vitest";
import { withoutBegunChartLine, withoutChartLines } from "./chartLines";

test("a chart's line is dropped, but not from code, and no other image is", () => {
  expect(withoutChartLines("Up.\n![Sales [net]](chart)\nDown.")).toBe("Up.\nDown.");
  for (const text of ["```\n![Sales](chart)\n```", "![Logo](/logo.png)"]) expect(withoutChartLines(text)).toBe(text);
});

test("no part of a chart's line shows while it is written", () => {
  const line = "![Sales (net)](chart)";
  for (let length = 0; length <= line.length; length++) {
    expect(withoutBegunChartLine(`Up!\n${line.slice(0, length)}`)).toBe("Up!\n");
  }
  expect(withoutBegunChartLine("Up!")).toBe("Up!");
});
