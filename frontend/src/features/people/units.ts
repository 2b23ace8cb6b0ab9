export interface Unit {
  id: string;
  name: string;
  parentId: string | null;
}

/** The units in the order of the tree, each with the names that lead to it. `without` leaves out a whole branch. */
export function walkUnits<Row extends Unit>(units: readonly Row[], without?: string): (Row & { path: string[] })[] {
  const children = new Map<string | null, Row[]>();
  for (const unit of units) {
    if (unit.id !== without) children.set(unit.parentId, [...(children.get(unit.parentId) ?? []), unit]);
  }
  const below = (parentId: string | null, above: string[]): (Row & { path: string[] })[] =>
    (children.get(parentId) ?? []).flatMap((unit) => {
      const path = [...above, unit.name];
      return [{ ...unit, path }, ...below(unit.id, path)];
    });
  return below(null, []);
}

export function unitOptions(units: readonly Unit[], without?: string) {
  return walkUnits(units, without).map(({ id, path }) => ({ value: id, label: path.join(" › ") }));
}
