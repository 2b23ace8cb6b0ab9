import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { binary, createSchedule, expect, test } from "./harness";

test.use({ signedIn: false });

test("the manual's TypeScript client is generated, type-checks and runs", async ({
  belfry,
  admin,
  api,
  receiver,
}, info) => {
  test.setTimeout(180_000);
  const blocks = [...readFileSync("../docs/reference/api.md", "utf8").matchAll(/```ts\n(.*?)```/gs)].map(
    (found) => found[1] ?? "",
  );
  // Below the project, so that its packages are found.
  const cwd = info.outputPath("client");
  mkdirSync(cwd, { recursive: true });
  const env = { ...process.env, BELFRY_URL: belfry.url, BELFRY_TOKEN: admin.token };
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd, env, encoding: "utf8" });
  const files = {
    "schema.graphql": run(binary, "schema", "--graphql"),
    "codegen.ts": blocks[0] ?? "",
    "client.ts": blocks[1] ?? "",
    "package.json": "{}",
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, module: "nodenext", types: ["node"], skipLibCheck: true },
      files: ["client.ts"],
    }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(resolve(cwd, name), content);
  run(resolve("node_modules/.bin/graphql-codegen"));
  run(resolve("node_modules/.bin/tsc"));

  const id = await createSchedule(api, {
    name: "Ship",
    target: { handler: { name: "http", config: { url: receiver.url } } },
  });
  const first = run("node", "client.js", id);
  expect(first).toMatch(/^run_/);
  expect(run("node", "client.js", id)).toBe(first);
  await expect.poll(() => receiver.requests).toHaveLength(1);
});
