import {
  byIdentity,
  type Difference,
  differences,
  equal,
  type Fields,
  fieldsIn,
  isFields,
  isReordered,
  type Step,
} from "./changes";

/** Something that the other person changed. */
export interface Change extends Difference {
  /** It is in conflict with a change of the user's, and the merged values do not have it. */
  lost: boolean;
}

export interface Merged<Value = unknown> {
  merged: Value;
  changes: Change[];
}

/** For the fields whose items depend on each other, as a flow's steps do: how those items are connected. */
export type Wirings<Values> = { [Field in keyof Values]?: (value: Values[Field]) => unknown };

interface Sides<Value = unknown> {
  base: Value;
  mine: Value;
  theirs: Value;
}

/**
 * Joins two edits of the same values: objects by field, and lists by item where the items have an identity.
 * Anything else is one value. Where both changed one value, `mine` stands. `changes` lists what `theirs` did.
 */
export function merge<Values extends object>(
  base: Values,
  mine: Values,
  theirs: Values,
  wirings: Wirings<Values> = {},
): Merged<Values> {
  const sides = { base, mine, theirs } as Sides<Fields>;
  return mergeFields(sides, [], wirings as Wirings<Fields>) as Merged<Values>;
}

function mergeValue(sides: Sides, path: Step[], wiringOf?: (value: unknown) => unknown): Merged {
  const { base, mine, theirs } = sides;
  if (equal(base, theirs)) return { merged: mine, changes: [] };
  if (equal(base, mine) || equal(mine, theirs)) return { merged: theirs, changes: theirChanges(sides, path, false) };

  const joined = mergeParts(sides, path);
  if (joined && (!wiringOf || keepsWiring(sides, joined.merged, wiringOf))) return joined;
  return { merged: mine, changes: theirChanges(sides, path, true) };
}

function endsAtItem(path: Step[]): boolean {
  const last = path.at(-1);
  return last !== undefined && "item" in last;
}

function theirChanges({ base, theirs }: Sides, path: Step[], lost: boolean): Change[] {
  const isItem = endsAtItem(path);
  if (isItem && base === undefined) return [{ path, kind: "added", after: theirs, lost }];
  return differences(base, theirs, path).map((difference) => ({ ...difference, lost }));
}

/**
 * Whether the merged items are connected as one of the two people saw them. A mix of two wirings could run steps in
 * an order that nobody chose, so at most one wiring may be new, and the result must have that one.
 */
function keepsWiring({ base, mine, theirs }: Sides, merged: unknown, wiringOf: (value: unknown) => unknown): boolean {
  const changed = [mine, theirs].map(wiringOf).filter((wiring) => !equal(wiring, wiringOf(base)));
  const wanted = changed.length > 0 ? changed : [wiringOf(base)];
  return wanted.every((wiring) => equal(wiring, wiringOf(merged)));
}

/** The fields whose parts mean something only together. */
const wholes = ["trigger", "columns"];

/** The fields that hold exactly one of several members. Parts of two members would make no valid value. */
const unions = ["target", "action", "source"];

/** Undefined for a value that cannot be joined part by part. */
function mergeParts({ base, mine, theirs }: Sides, path: Step[]): Merged | undefined {
  const fields = fieldsIn(path);
  const field = fields.at(-1) ?? "";
  const isParameter = fields.slice(0, -1).includes("parameters");
  if (wholes.includes(field) || isParameter) return undefined;

  // A list or a map that is empty may have been left out.
  const lists = { base: base ?? [], mine: mine ?? [], theirs: theirs ?? [] };
  if (Object.values(lists).every(Array.isArray)) return mergeItems(lists as Sides<unknown[]>, path);
  const before = endsAtItem(path) ? base : (base ?? {});
  if (!isFields(before) || !isFields(mine) || !isFields(theirs)) return undefined;

  const members = new Set([before, mine, theirs].flatMap((side) => Object.keys(side).filter((key) => side[key])));
  if (unions.includes(field) && members.size > 1) return undefined;
  return mergeFields({ base: before, mine, theirs }, path);
}

function mergeFields({ base, mine, theirs }: Sides<Fields>, path: Step[], wirings: Wirings<Fields> = {}): Merged {
  const entries: [string, unknown][] = [];
  const changes: Change[] = [];
  for (const field of Object.keys({ ...mine, ...theirs, ...base })) {
    const sides = { base: base[field], mine: mine[field], theirs: theirs[field] };
    const wiringOf = Object.hasOwn(wirings, field) ? wirings[field] : undefined;
    const part = mergeValue(sides, [...path, { field }], wiringOf);
    if (part.merged !== undefined) entries.push([field, part.merged]);
    changes.push(...part.changes);
  }
  return { merged: Object.fromEntries(entries), changes };
}

function mergeItems(lists: Sides<unknown[]>, path: Step[]): Merged | undefined {
  const base = byIdentity(lists.base, path);
  const mine = byIdentity(lists.mine, path);
  const theirs = byIdentity(lists.theirs, path);
  if (!base || !mine || !theirs) return undefined;

  // Their order stands, unless they left the list as it was.
  const theyKeptTheItems = equal([...base.keys()], [...theirs.keys()]);
  const order = new Set(theyKeptTheItems ? [...mine.keys(), ...base.keys()] : [...theirs.keys(), ...mine.keys()]);

  const items: unknown[] = [];
  const changes: Change[] = [];
  for (const identity of order) {
    const sides = { base: base.get(identity), mine: mine.get(identity), theirs: theirs.get(identity) };
    const part = mergeValue(sides, [...path, { item: sides.base ?? sides.theirs }]);
    if (part.merged !== undefined) items.push(part.merged);
    changes.push(...part.changes);
  }
  // An empty list often means "any", which neither of them chose.
  if (items.length === 0 && mine.size > 0 && theirs.size > 0) return undefined;
  if (isReordered(base, theirs) && lists.theirs.some(isFields)) changes.push({ path, kind: "moved", lost: false });
  return { merged: items, changes };
}
