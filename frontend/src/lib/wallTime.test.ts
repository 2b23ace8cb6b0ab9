import { expect, test, vi } from "vitest";
import { fromWallTime, toWallTime, zoneOptions } from "./wallTime";

test("a time in Seoul is the same in a browser whose own clock skips it", () => {
  vi.stubEnv("TZ", "Europe/Berlin");
  expect(fromWallTime("2027-03-28T02:30", "Asia/Seoul")).toBe("2027-03-27T17:30:00.000Z");
  expect(toWallTime("2027-03-27T17:30:00Z", "Asia/Seoul")).toBe("2027-03-28T02:30");
});

test("a date alone is the day's start or end", () => {
  expect(fromWallTime("2027-03-28", "Europe/Berlin")).toBe("2027-03-27T23:00:00.000Z");
  expect(fromWallTime("2027-03-28", "Europe/Berlin", "end")).toBe("2027-03-28T21:59:59.000Z");
  expect(fromWallTime("T09:00", "UTC")).toBeNull();
});

test("a skipped time moves on, and a repeated one is the first", () => {
  expect(fromWallTime("2027-03-28T02:30", "Europe/Berlin")).toBe("2027-03-28T01:30:00.000Z");
  expect(fromWallTime("2027-10-31T02:30", "Europe/Berlin")).toBe("2027-10-31T00:30:00.000Z");
});

test("zones have today's names", () => {
  expect(zoneOptions("UTC").map(({ value }) => value)).toEqual(expect.arrayContaining(["Asia/Kolkata", "Europe/Kyiv"]));
});
