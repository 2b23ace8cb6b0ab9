import { CombinedError } from "urql";
import { expect, test } from "vitest";
import { errorMessage, fieldErrors } from "./errors";

const error = new CombinedError({
  graphQLErrors: [{ message: "steps.0.key: must not be empty", extensions: { field: "steps.0.key" } }],
});

test("under its field, an error leaves out the field's path", () => {
  expect(fieldErrors(error)).toEqual({ "steps.0.key": "Must not be empty" });
});

test("elsewhere it keeps it", () => {
  expect(errorMessage(error)).toBe("Steps.0.key: must not be empty");
});
