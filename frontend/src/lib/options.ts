export interface Named {
  id: string;
  name: string;
}

/** Named things as the options of a Select. Things that have not loaded yet give no options. */
export function optionsOf(things: readonly Named[] = []) {
  return things.map(({ id, name }) => ({ value: id, label: name }));
}

/** The options of several lists. A thing that is in more than one comes once, at its first place. */
export function distinctOptions(...lists: (readonly Named[] | undefined)[]) {
  const byId = new Map<string, Named>();
  for (const list of lists) {
    for (const thing of list ?? []) byId.set(thing.id, thing);
  }
  return optionsOf([...byId.values()]);
}
