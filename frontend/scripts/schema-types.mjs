// Writes the types that gql.tada checks queries against, from the server's schema files.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { minifyIntrospection, outputIntrospectionFile } from "@gql.tada/internal";
import { buildSchema, introspectionFromSchema } from "graphql";

const graph = new URL("../../graph/", import.meta.url);
const source = readdirSync(graph)
  .filter((name) => name.endsWith(".graphqls"))
  .sort()
  .map((name) => readFileSync(new URL(name, graph), "utf8"))
  .join("\n");
const introspection = introspectionFromSchema(buildSchema(source, { assumeValidSDL: true }), { oneOf: true });

writeFileSync(
  new URL("../src/graphql-env.d.ts", import.meta.url),
  outputIntrospectionFile(minifyIntrospection(introspection), { fileType: ".d.ts", shouldPreprocess: true }),
);
