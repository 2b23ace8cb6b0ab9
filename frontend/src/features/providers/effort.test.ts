import { expect, test } from "vitest";
import { clampEffort } from "./effort";

test("a stored level shows as the nearest that the model offers", () => {
  expect(clampEffort("MAX", ["LOW", "HIGH"])).toBe("HIGH");
  expect(clampEffort("MEDIUM", ["HIGH", "LOW"])).toBe("LOW");
  expect(clampEffort("AUTO", ["LOW"])).toBe("AUTO");
  expect(clampEffort("HIGH", [])).toBe("AUTO");
});
