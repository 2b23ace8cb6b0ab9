import { auditServer } from "graphql-http";
import { expect, test } from "./harness";

test("the endpoint passes every MUST and SHOULD of the GraphQL over HTTP audit", async ({ belfry, admin }) => {
  const results = await auditServer({
    url: `${belfry.url}/graphql`,
    fetchFn: (url: string, init: RequestInit = {}) =>
      fetch(url, { ...init, headers: { ...init.headers, authorization: `Bearer ${admin.token}` } }),
  });
  const binding = results.filter(({ name }) => /^(MUST|SHOULD)/.test(name));
  expect(binding.length).toBeGreaterThan(30);
  expect(binding.flatMap((result) => (result.status === "ok" ? [] : `${result.name}: ${result.reason}`))).toEqual([]);
});
