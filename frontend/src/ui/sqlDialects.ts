import { MySQL, PostgreSQL, SQLDialect, SQLite, StandardSQL } from "@codemirror/lang-sql";

/** The warehouses take a backslash as an escape, # as a comment, and backticks around names. */
const warehouse = { ...StandardSQL.spec, backslashEscapes: true, hashComments: true };

/** How the editor reads the SQL of each kind of database. */
export const sqlDialects = {
  POSTGRES: PostgreSQL,
  MYSQL: MySQL,
  SQLITE: SQLite,
  UPLOAD: SQLite,
  CLICKHOUSE: SQLDialect.define({ ...warehouse, identifierQuotes: '`"', builtin: "final prewhere sample ilike" }),
  BIGQUERY: SQLDialect.define({
    ...warehouse,
    identifierQuotes: "`",
    doubleQuotedStrings: true,
    builtin: "qualify struct safe_cast safe_divide int64 float64",
  }),
};
