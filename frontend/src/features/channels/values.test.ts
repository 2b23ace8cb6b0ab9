import { expect, test } from "vitest";
import { allKinds, kinds } from "./kinds";
import { configInput, initialValues } from "./values";

test.each([
  { signIn: "password", sent: { password: null } },
  { signIn: "application", sent: { oauth: { clientSecret: null, refreshToken: "" } } },
  { signIn: "person", sent: { oauth: { clientSecret: null, refreshToken: null } } },
])("mail that signs in as $signIn keeps the stored secrets that it needs", ({ signIn, sent }) => {
  expect(configInput("EMAIL", { ...initialValues(), signIn })).toMatchObject({ email: sent });
});

test.each(allKinds)("%s sends its own member and no other", (kind) => {
  expect(Object.keys(configInput(kind, initialValues()))).toEqual([kinds[kind].member]);
});
