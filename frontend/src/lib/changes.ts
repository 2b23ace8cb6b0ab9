/** One step of a path: a field, or an item of a list. */
export type Step = { field: string } | { item: unknown };

/** One difference between two states of a form's values. */
export interface Difference {
  path: Step[];
  kind: "added" | "removed" | "changed" | "moved";
  before?: unknown;
  after?: unknown;
}

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function equal(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => equal(item, b[at]));
  if (isFields(a) && isFields(b)) return Object.keys({ ...a, ...b }).every((key) => equal(a[key], b[key]));
  return (a ?? null) === (b ?? null);
}

export function fieldsIn(path: Step[]): string[] {
  return path.flatMap((step) => ("field" in step ? [step.field] : []));
}

/** What tells an item from the others, by the field that holds its list. Other objects, such as panels, have no identity. */
const identities = new Map<string | undefined, (item: Fields) => unknown>([
  ["credentials", (item) => item.deviceId],
  ["formats", (item) => item.column],
  ["grants", (item) => item.id],
  ["headers", (item) => item.name],
  ["inputs", (item) => item.name],
  ["mcpTools", (item) => item.mcpServerId],
  ["notes", (item) => [item.table, item.column].filter(Boolean).join(".")],
  ["notifications", (item) => item.id],
  ["pools", (item) => item.poolId],
  ["secrets", (item) => item.name],
  ["steps", (item) => item.key],
  ["users", (item) => isFields(item.user) && item.user.id],
]);

/** A list's items by their identity, or undefined unless each has one of its own. A text, such as a tag, is its own identity. */
export function byIdentity(list: unknown[], path: Step[]): Map<unknown, unknown> | undefined {
  const identify = identities.get(fieldsIn(path).at(-1));
  const items = new Map<unknown, unknown>();
  for (const item of list) {
    const identity = isFields(item) ? identify?.(item) : item;
    if (typeof identity !== "string" || items.has(identity)) return undefined;
    items.set(identity, item);
  }
  return items;
}

/** Whether the items that both lists have are in another order. */
export function isReordered(before: Map<unknown, unknown>, after: Map<unknown, unknown>): boolean {
  const oldOrder = [...before.keys()].filter((identity) => after.has(identity));
  const newOrder = [...after.keys()].filter((identity) => before.has(identity));
  return !equal(oldOrder, newOrder);
}

/** Lists the differences between two values, down to their single fields and items. */
export function differences(before: unknown, after: unknown, path: Step[] = []): Difference[] {
  if (equal(before, after)) return [];
  // A list or a map that is empty may have been left out.
  const oldList = before ?? [];
  const newList = after ?? [];
  if (Array.isArray(oldList) && Array.isArray(newList)) return listDifferences(oldList, newList, path);
  const oldFields = before ?? {};
  if (isFields(oldFields) && isFields(after)) {
    const fields = Object.keys({ ...oldFields, ...after });
    return fields.flatMap((field) => differences(oldFields[field], after[field], [...path, { field }]));
  }
  return [{ path, kind: after === undefined ? "removed" : "changed", before, after }];
}

function itemDifferences(before: unknown, after: unknown, listPath: Step[]): Difference[] {
  const path = [...listPath, { item: before ?? after }];
  if (before === undefined) return [{ path, kind: "added", after }];
  if (after === undefined) return [{ path, kind: "removed", before }];
  return differences(before, after, path);
}

function listDifferences(before: unknown[], after: unknown[], path: Step[]): Difference[] {
  const was = byIdentity(before, path);
  const is = byIdentity(after, path);
  if (!was || !is) return placeDifferences(before, after, path);
  const all = new Set([...is.keys(), ...was.keys()]);
  const found = [...all].flatMap((identity) => itemDifferences(was.get(identity), is.get(identity), path));
  // The order of plain texts, such as tags, means nothing.
  if (isReordered(was, is) && after.some(isFields)) found.push({ path, kind: "moved" });
  return found;
}

/** Compares items that have no identity by their place. That is good enough to describe a change, but not to merge one. */
function placeDifferences(before: unknown[], after: unknown[], path: Step[]): Difference[] {
  const removed = new Map(before.entries());
  const added = new Map(after.entries());
  for (const [place, item] of added) {
    const twin = [...removed.keys()].find((oldPlace) => equal(before[oldPlace], item));
    if (twin === undefined) continue;
    removed.delete(twin);
    added.delete(place);
  }
  const places = new Set([...removed.keys(), ...added.keys()]);
  if (places.size === 0) return [{ path, kind: "moved" }];
  return [...places].flatMap((place) => itemDifferences(removed.get(place), added.get(place), path));
}

/**
 * The user's changes to values that the server never returns, so that nobody can see whether someone else changed them too.
 * `writeOnly` has the ends of their paths, such as `apiKey` or `headers.value`; a list's name stands for removing an item.
 */
export function blindChanges(base: unknown, mine: unknown, writeOnly: string[]): Difference[] {
  return differences(base, mine).filter(({ path, kind, before }) => {
    if (kind === "added" || kind === "moved") return false;
    // A header that is no secret was returned with its value.
    const shownValue = isFields(before) ? before.value : before;
    if (shownValue) return false;
    const name = `.${fieldsIn(path).join(".")}`;
    return writeOnly.some((end) => name.endsWith(`.${end}`));
  });
}

/** How much of the unchanged text is shown before a change. */
const lead = 30;

/** A changed text, without most of a long start that has stayed the same. */
export function fromDifference(before: string, after: string): string {
  let same = 0;
  while (same < after.length && before[same] === after[same]) same++;
  return same > 2 * lead ? `…${after.slice(same - lead)}` : after;
}
