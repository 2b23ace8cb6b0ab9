import { expect, test, vi } from "vitest";
import {
  day,
  formatBytes,
  formatCountry,
  formatDuration,
  formatMoney,
  formatRelative,
  hour,
  minute,
  second,
} from "./format";

vi.stubGlobal("navigator", { languages: ["en-US"] });

test.each([
  [340, "340 ms"],
  [2.5 * second, "2.5 sec"],
  [3 * minute + 20 * second, "3 min 20 sec"],
  [hour, "1 hr"],
  [2 * hour + 5 * minute + 59 * second, "2 hr 5 min"],
  [3 * day + 4 * hour, "3 days 4 hr"],
])("%d ms read as %s", (milliseconds, text) => {
  expect(formatDuration(milliseconds)).toBe(text);
});

test.each([
  [0, "now"],
  [-3 * minute, "3 minutes ago"],
  [30 * hour, "in 1 day"],
  [-400 * day, "1 year ago"],
])("%d ms from now read as %s", (distance, text) => {
  expect(formatRelative(distance, 0)).toBe(text);
});

test.each([
  [999, "999 bytes"],
  [1500, "1.5 kB"],
  [2_000_000, "2 MB"],
])("%d bytes read as %s", (bytes, text) => {
  expect(formatBytes(bytes)).toBe(text);
});

test.each([
  [0.0012, "USD", "$0.0012"],
  [1234.567, "EUR", "€1,234.57"],
])("%d %s read as %s", (amount, currency, text) => {
  expect(formatMoney(amount, currency)).toBe(text);
});

test.each([
  ["DE", "Germany"],
  ["DE-BY", "DE-BY"],
])("the country %s reads as %s", (code, text) => {
  expect(formatCountry(code)).toBe(text);
});
