import { type FragmentOf, graphql, type ResultOf } from "@/api/graphql";

export const CatalogFields = graphql(
  `fragment CatalogFields on Database { id revision tables notes { table column text } }`,
);
export const StoredCatalog = graphql(`query StoredCatalog($id: ID!) { database(id: $id) { ...CatalogFields } }`, [
  CatalogFields,
]);
export const UpdateCatalog = graphql(`
  mutation UpdateCatalog($id: ID!, $input: UpdateDatabaseInput!) { updateDatabase(id: $id, input: $input) { id } }
`);
export const SchemaQuery = graphql(`
  query DatabaseTables($id: ID!) {
    database(id: $id) {
      schema {
        problem timeZone cut
        tables { name comment view rows chosen columns { name type comment primaryKey references values } }
      }
    }
  }
`);

export type Catalog = FragmentOf<typeof CatalogFields>;
export type Note = Catalog["notes"][number];
export type DatabaseSchema = NonNullable<ResultOf<typeof SchemaQuery>["database"]>["schema"];
export type Table = DatabaseSchema["tables"][number];
export type Column = Table["columns"][number];

/** A name as the server compares it: in any case, with no quotes, and without PostgreSQL's usual schema. */
function bare(name: string) {
  const unquoted = name.trim().replace(/["`]/g, "");
  return unquoted.toLowerCase().replace(/^public\./, "");
}

/** Tells the notes on a table from the others. A note may leave out the table's schema if no other table has that name. */
export function isAbout(table: Pick<Table, "name">, all: Pick<Table, "name">[]): (note: Note) => boolean {
  const own = bare(table.name);
  const short = own.slice(own.indexOf(".") + 1);
  const isNamesake = ({ name }: Pick<Table, "name">) => bare(name) === short || bare(name).endsWith(`.${short}`);
  const names = short !== own && all.filter(isNamesake).length === 1 ? [own, short] : [own];
  return (note) => names.includes(bare(note.table));
}

/** Whether a note is on a column or, given null, on the table itself. */
export function isOnColumn(note: Note, column: string | null) {
  return bare(note.column ?? "") === bare(column ?? "");
}

interface Findable {
  name: string;
  comment?: string;
  columns?: Findable[];
}

/** What has all the words in its name, its comment or its columns. Those that have them in the name come first. */
export function find<Thing extends Findable>(things: Thing[], search: string): Thing[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return things;
  const hasAll = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const textOf = (thing: Findable): string =>
    [thing.name, thing.comment, ...(thing.columns ?? []).map(textOf)].join(" ");
  const byName = things.filter(({ name }) => hasAll(name));
  const byContent = things.filter((thing) => !hasAll(thing.name) && hasAll(textOf(thing)));
  return [...byName, ...byContent];
}
