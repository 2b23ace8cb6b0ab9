import { buildSchema, NoUnusedFragmentsRule, parse, specifiedRules, validate } from "graphql";
import { expect, test } from "vitest";

const raw = (files: Record<string, string>) => Object.values(files).join("\n");
const schema = import.meta.glob<string>("../../../graph/*.graphqls", { query: "?raw", import: "default", eager: true });
const sources = import.meta.glob<string>(["../**/*.{ts,tsx}", "!../**/*.{test,gen,d}.ts"], {
  query: "?raw",
  import: "default",
  eager: true,
});

// The type checker takes a field that does not exist for `unknown`, and looks at no argument.
test("every operation is valid against the server's schema, under a name of its own", () => {
  const documents = [...raw(sources).matchAll(/\bgraphql\(\s*`([^`]+)`/g)].map((match) => match[1]);
  const rules = specifiedRules.filter((rule) => rule !== NoUnusedFragmentsRule);
  const errors = validate(buildSchema(raw(schema), { assumeValidSDL: true }), parse(documents.join("\n")), rules);
  expect(documents.length).toBeGreaterThan(100);
  expect(errors.map(({ message }) => message)).toEqual([]);
});
