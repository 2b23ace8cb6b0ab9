/** One step of a path: a field, or an item of a list. */
export type Step = { field: string } | { item: unknown };

/** Something that the other person changed. */
export interface Change {
  path: Step[];
  kind: "added" | "removed" | "changed" | "moved";
  value?: unknown;
  /** The user changed the same thing in another way, and their own change stands. */
  lost: boolean;
}

type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function equal(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => equal(item, b[at]));
  if (isFields(a) && isFields(b)) return Object.keys({ ...a, ...b }).every((key) => equal(a[key], b[key]));
  return (a ?? null) === (b ?? null);
}

/**
 * Joins two edits of the same values. Objects are joined by field and lists by item, so each side changes only what it touched.
 * Where both touched the same thing, `mine` stands. `changes` lists what `theirs` did.
 */
export function merge<Values>(base: Values, mine: Values, theirs: Values): { merged: Values; changes: Change[] } {
  const changes: Change[] = [];
  return { merged: mergeValue({ base, mine, theirs }, [], changes) as Values, changes };
}

interface Sides<Value = unknown> {
  base: Value;
  mine: Value;
  theirs: Value;
}

function mergeValue(sides: Sides, path: Step[], changes: Change[]): unknown {
  const { base, mine, theirs } = sides;
  if (equal(base, theirs)) return mine;
  const lists = asLists(sides);
  if (lists) return mergeLists(lists, path, changes);
  const objects = asObjects(sides, path);
  if (objects) return mergeFields(objects, path, changes);

  const untouched = equal(base, mine);
  const kind = theirs === undefined ? "removed" : base === undefined ? "added" : "changed";
  changes.push({ path, kind, value: theirs, lost: !untouched && !equal(mine, theirs) });
  return untouched ? theirs : mine;
}

function asLists({ base, mine, theirs }: Sides): Sides<unknown[]> | undefined {
  const lists = { base: base ?? [], mine: mine ?? [], theirs: theirs ?? [] };
  return Object.values(lists).every(Array.isArray) ? (lists as Sides<unknown[]>) : undefined;
}

/** The fields that hold exactly one of several members. Parts of two members would make no valid value. */
const unions = ["target", "action", "source"];

function asObjects({ base, mine, theirs }: Sides, path: Step[]): Sides<Fields> | undefined {
  const last = path.at(-1);
  const field = last && "field" in last ? last.field : "";
  // A map that was empty may have been left out.
  const before = field ? (base ?? {}) : base;
  if (!isFields(before) || !isFields(mine) || !isFields(theirs) || field === "trigger") return undefined;
  const members = new Set([before, mine, theirs].flatMap((side) => Object.keys(side).filter((key) => side[key])));
  return unions.includes(field) && members.size > 1 ? undefined : { base: before, mine, theirs };
}

function mergeFields({ base, mine, theirs }: Sides<Fields>, path: Step[], changes: Change[]): Fields {
  const merged: [string, unknown][] = [];
  for (const field of Object.keys({ ...mine, ...theirs, ...base })) {
    const sides = { base: base[field], mine: mine[field], theirs: theirs[field] };
    const value = mergeValue(sides, [...path, { field }], changes);
    if (value !== undefined) merged.push([field, value]);
  }
  return Object.fromEntries(merged);
}

/** One item of a list, as each side has it. A side that lacks it has undefined. */
type Entry = Partial<Sides>;

function mergeLists({ base, mine, theirs }: Sides<unknown[]>, path: Step[], changes: Change[]): unknown[] {
  const kept: Entry[] = base.map((item) => ({ base: item }));
  const myOrder = entriesOf(mine, "mine", kept);
  const myAdditions = myOrder.filter((entry) => !kept.includes(entry));
  const theirOrder = entriesOf(theirs, "theirs", kept).map((entry) => {
    if (kept.includes(entry)) return entry;
    const twin = myAdditions.find((added) => added.theirs === undefined && isSameItem(added.mine, entry.theirs));
    return twin ? Object.assign(twin, entry) : entry;
  });

  const iMoved = isReordered(myOrder, kept);
  if (isReordered(theirOrder, kept) && theirs.some(isFields)) changes.push({ path, kind: "moved", lost: iMoved });
  const order = iMoved ? interleave(myOrder, theirOrder, kept) : interleave(theirOrder, myOrder, kept);

  const merged: unknown[] = [];
  for (const { base, mine, theirs } of order) {
    const value = mergeValue({ base, mine, theirs }, [...path, { item: theirs ?? base }], changes);
    if (value !== undefined) merged.push(value);
  }
  return merged;
}

/** Finds the entry of each item of one side: that of the item which it was at first, or else a new one. */
function entriesOf(items: unknown[], side: "mine" | "theirs", kept: Entry[]): Entry[] {
  const found = new Map<number, Entry>();
  const free = new Set(kept);
  for (const matches of [equal, isSameItem, isEditOf]) {
    items.forEach((item, at) => {
      if (found.has(at)) return;
      for (const entry of free) {
        if (!matches(entry.base, item)) continue;
        found.set(at, entry);
        free.delete(entry);
        return;
      }
    });
  }
  return items.map((item, at) => Object.assign(found.get(at) ?? {}, { [side]: item }));
}

/** The id of the thing that an item refers to. Such an item never becomes another by an edit. */
export function referenceOf(item: Fields): unknown {
  return (
    item.id ?? item.poolId ?? item.deviceId ?? item.mcpServerId ?? (isFields(item.user) ? item.user.id : undefined)
  );
}

function isSameItem(a: unknown, b: unknown): boolean {
  if (!isFields(a) || !isFields(b)) return equal(a, b);
  const identity = (item: Fields) => referenceOf(item) ?? item.key ?? item.name ?? item.column;
  return identity(a) ? identity(a) === identity(b) : equal(a, b);
}

/** An item that was renamed, or that has no name, is known by half of its values. */
function isEditOf(before: unknown, after: unknown): boolean {
  if (!isFields(before) || !isFields(after) || referenceOf(before) || referenceOf(after)) return false;
  const [old, now] = [leavesOf(before, ""), leavesOf(after, "")];
  const shared = old.filter((leaf) => now.includes(leaf)).length;
  return shared > 0 && 2 * shared >= Math.max(old.length, now.length);
}

function leavesOf(value: unknown, path: string): string[] {
  if (typeof value !== "object" || value === null) return value ? [`${path}=${value}`] : [];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, `${path}.${key}`));
}

function isReordered(order: Entry[], kept: Entry[]): boolean {
  const places = order.map((entry) => kept.indexOf(entry)).filter((place) => place >= 0);
  return places.some((place, at) => place < (places[at - 1] ?? -1));
}

/** Adds to one order the entries that only the other has, each after the one that it follows there. */
function interleave(leading: Entry[], other: Entry[], kept: Entry[]): Entry[] {
  const order = [...leading];
  const isAddition = (entry?: Entry) => entry !== undefined && !kept.includes(entry);
  let place = 0;
  for (const entry of other) {
    if (!order.includes(entry)) {
      while (isAddition(order[place])) place++;
      order.splice(place, 0, entry);
    }
    place = order.indexOf(entry) + 1;
  }
  return order;
}
