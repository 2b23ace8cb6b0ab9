import { init } from "i18next";
import { CombinedError } from "urql";
import { expect, test } from "vitest";
import common from "@/locales/en/common.json";
import { errorMessage, fieldErrors } from "./errors";

const error = new CombinedError({
  graphQLErrors: [{ message: "steps.0.key: must not be empty", extensions: { field: "steps.0.key" } }],
});

test("under its field, an error leaves out the field's path", () => {
  expect(fieldErrors(error)).toEqual({ "steps.0.key": "Must not be empty" });
});

test("elsewhere it names the field", async () => {
  await init({ lng: "en", resources: { en: { translation: common } } });
  expect(errorMessage(error)).toBe("Step 1 › Key: must not be empty");
});
