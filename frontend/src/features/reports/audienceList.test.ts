import { expect, test } from "vitest";
import { readList, writeList } from "./audienceList";

const rows = [
  { region: "Nord, Ost", zip: "01067", goal: 20 },
  { region: "서울", zip: 4524, goal: "1.50" },
];

test.each([
  writeList(rows),
  "\nregion\tzip\tgoal\r\nNord, Ost\t01067\t20\r\n\t\t\r\n서울\t4524\t1.50\r\n",
  "region ; zip ; goal\nNord, Ost; 01067; 20\n\n서울; 4524; 1.50",
])("a list reads the same however it is typed: %j", (text) => {
  expect(readList(text)).toEqual({ rows });
});

test("a row with a cell too many is named", () => {
  expect(readList("region,email\nNorth,a@example.com\nSouth,b@example.com,c@example.com").odd).toBe(2);
});
