const maxDepth = 4;
const maxFields = 40;

function member(node: unknown, key: string): unknown {
  return typeof node === "object" && node !== null ? Reflect.get(node, key) : undefined;
}

/** Follows a `$ref` into the same schema, and takes the first choice of a union that is not null. */
function resolve(node: unknown, root: unknown): unknown {
  const choices = member(node, "anyOf") ?? member(node, "oneOf");
  const chosen = Array.isArray(choices) ? choices.find((choice) => member(choice, "type") !== "null") : node;
  const ref = member(chosen, "$ref");
  if (typeof ref !== "string" || !ref.startsWith("#")) return chosen;
  let target = root;
  for (const key of ref.split("/").slice(1)) target = member(target, key);
  return target;
}

function properties(node: unknown): [string, unknown][] {
  return Object.entries(member(node, "properties") ?? {}).slice(0, maxFields);
}

/** The variables for the fields of a JSON Schema, such as `result.data.count`. A list is one field. */
export function resultFields(schema: unknown): string[] {
  const walk = (node: unknown, path: string, depth: number): string[] => {
    const children = depth < maxDepth ? properties(resolve(node, schema)) : [];
    if (children.length === 0) return depth === 0 ? [] : [path];
    return children.flatMap(([key, child]) => walk(child, `${path}.${key}`, depth + 1));
  };
  return walk(schema, "result", 0).slice(0, maxFields);
}

/** A value in the shape of a JSON Schema, for a preview. A text field shows its own name. */
export function sampleOf(schema: unknown): unknown {
  const walk = (unresolved: unknown, name: string, depth: number): unknown => {
    const node = resolve(unresolved, schema);
    const listed = member(node, "examples") ?? member(node, "enum");
    if (Array.isArray(listed)) return listed[0];
    const types = [member(node, "type")].flat();
    if (types.includes("number") || types.includes("integer")) return 42;
    if (types.includes("boolean")) return true;
    if (depth < maxDepth && types.includes("array")) return [walk(member(node, "items"), name, depth + 1)];
    const children = depth < maxDepth ? properties(node) : [];
    if (children.length === 0) return `‹${name}›`;
    return Object.fromEntries(children.map(([key, child]) => [key, walk(child, key, depth + 1)]));
  };
  return walk(schema, "result", 0);
}
