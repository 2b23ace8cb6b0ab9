import { posix } from "node:path";
import { expect, test } from "vitest";
import readme from "../README.md?raw";

const sources = import.meta.glob<string>("./*/**/*.{ts,tsx}", { query: "?raw", import: "default", eager: true });

/** From the top down, as the README's table lists them. */
const layers = [...readme.matchAll(/^\| `(\w+)\/` +\|/gm)].map((row) => row[1]);

/** Both paths start at `src/`. */
interface Import {
  file: string;
  imported: string;
}

/** The app's own modules that a file imports, lazily or only for their types too. */
function importsOf(file: string, source: string): Import[] {
  const found: Import[] = [];
  for (const [, path = ""] of source.matchAll(/(?:from |import |import\()"([^"]+)"/g)) {
    if (path.startsWith("@/")) found.push({ file, imported: path.slice("@/".length) });
    if (path.startsWith(".")) found.push({ file, imported: posix.join(posix.dirname(file), path) });
  }
  // The generated types of the schema are in no layer.
  return found.filter(({ imported }) => !imported.startsWith("graphql-env"));
}

const imports = Object.entries(sources).flatMap(([path, source]) => importsOf(posix.normalize(path), source));

function depthOf(path: string): number {
  return layers.indexOf(path.split("/")[0]);
}

/** Such as `features/agents`. A file that stands directly in its layer counts as a folder of its own. */
function folderOf(path: string): string {
  return path
    .replace(/\.tsx?$/, "")
    .split("/")
    .slice(0, 2)
    .join("/");
}

/** A chain of folders that leads back to its start, if there is one. */
function findCycle(all: Import[]): string[] | undefined {
  const cleared = new Set<string>();

  function follow(folder: string, chain: string[]): string[] | undefined {
    if (chain.includes(folder)) return [...chain.slice(chain.indexOf(folder)), folder];
    if (cleared.has(folder)) return undefined;
    for (const { file, imported } of all) {
      if (folderOf(file) !== folder || folderOf(imported) === folder) continue;
      const cycle = follow(folderOf(imported), [...chain, folder]);
      if (cycle) return cycle;
    }
    cleared.add(folder);
    return undefined;
  }

  for (const { file } of all) {
    const cycle = follow(folderOf(file), []);
    if (cycle) return cycle;
  }
  return undefined;
}

test("the README's table names every folder of src/", () => {
  const folders = new Set(Object.keys(sources).map((path) => path.split("/")[1]));
  expect([...folders].sort()).toEqual(layers.toSorted());
});

test("no file imports from a layer above its own", () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(imports.filter(({ file, imported }) => depthOf(imported) < depthOf(file))).toEqual([]);
});

test("imports between folders make no cycle", () => {
  expect(findCycle(imports)).toBeUndefined();
});

test("a cycle through three folders is found", () => {
  const ring = [
    { file: "features/a/One.tsx", imported: "features/b/two" },
    { file: "features/b/three.ts", imported: "features/c/four" },
    { file: "features/c/five.ts", imported: "features/a/six" },
  ];
  expect(findCycle(ring)).toEqual(["features/a", "features/b", "features/c", "features/a"]);
});
