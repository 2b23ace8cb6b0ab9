package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// Database is something that agents, flows and dashboards read with SQL.
type Database struct{ ent.Schema }

func (Database) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "dbs"}, Owned{}} }

func (Database) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		text("description"),
		field.Enum("kind").Values("POSTGRES", "MYSQL", "SQLITE", "UPLOAD", "CLICKHOUSE", "BIGQUERY"),
		field.Strings("tables").Optional().Comment("Names and patterns of the tables that models are shown. With none, they are shown all."),
		jsonField("notes"),
		field.Bool("private").Default(false),
		text("address"),
		field.Bytes("url_sealed").Optional().Sensitive(),
		field.Bool("trusted").Default(false).Comment("An admin gave the address, so it may be a private one."),
		field.String("file_id").Default("").Comment("The stored SQLite file that holds uploaded tables."),
	}
}
