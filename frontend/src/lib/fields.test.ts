import { init } from "i18next";
import { expect, test } from "vitest";
import { fieldName } from "./fields";

await init({ lng: "en", resources: {} });

test.each([
  ["notifications.1.subject", "Notifications 2 › Subject"],
  ["policy.maxRetries", "Max retries"],
  ["steps.0.action.sql.databaseId", "Steps 1 › Sql › Database"],
  ["documentIds", "Documents"],
])("the field %s is named %s", (path, name) => {
  expect(fieldName(path)).toBe(name);
});
