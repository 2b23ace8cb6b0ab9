import { afterEach, expect, test, vi } from "vitest";
import { gridLines, scale, shift, weekday } from "./range";

afterEach(() => vi.unstubAllEnvs());

test("a day has a line for each of its 23 or 25 hours", () => {
  vi.stubEnv("TZ", "America/New_York");
  const hours = (start: string, end: string) =>
    gridLines("day", Date.parse(start), Date.parse(end)).map((at) => new Date(at).getHours());
  expect(hours("2027-03-14T05:00Z", "2027-03-15T04:00Z").slice(0, 4)).toEqual([0, 1, 3, 4]);
  expect(hours("2027-11-07T04:00Z", "2027-11-08T05:00Z").slice(0, 4)).toEqual([0, 1, 1, 2]);
  expect(gridLines("week", Date.parse("2027-11-01T04:00Z"), Date.parse("2027-11-08T05:00Z"))).toHaveLength(7);
});

test("moving by a month from its last day skips none", () => {
  expect(shift({ zoom: "month", date: "2027-01-31" }, 1)).toBe("2027-02-28");
  expect(weekday("2027-03-14")).toBe(6);
});

test("what lies outside the window stays at its edge", () => {
  const at = scale("2027-01-01T00:00Z", "2027-01-02T00:00Z");
  expect([at("2026-12-31T00:00Z"), at("2027-01-01T06:00Z"), at("2027-02-01T00:00Z")]).toEqual([0, 25, 100]);
});
