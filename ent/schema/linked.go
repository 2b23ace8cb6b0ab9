package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// LinkedTable is a table, in a database of uploaded tables, that is read anew from an address or from a script's file.
type LinkedTable struct{ ent.Schema }

func (LinkedTable) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "lnk"}} }

func (LinkedTable) Fields() []ent.Field {
	return []ent.Field{
		field.String("database_id"),
		field.String("name"),
		jsonField("source"),
		field.Bytes("headers_sealed").Optional().Sensitive(),
		field.Bool("trusted").Default(false).Comment("An admin gave the address, so it may be a private one."),
		jsonField("options"),
		duration("max_age"),

		field.String("digest").Default("").Comment("Of the file and the options that the copy was made from; empty while there is no copy."),
		jsonField("layout"),
		field.Int("row_count").Default(0),
		optionalTime("read_at"),
		optionalTime("data_as_of"),
		field.Bool("edited").Default(false).Comment("The source or the options were changed after the copy was made."),

		sentence("problem"),
		field.Bool("problem_passing").Default(false),
		field.Bool("columns_changed").Default(false),
		optionalTime("failed_at"),

		field.String("lease").Default("").Comment("Names the one refresh that may store its outcome."),
		optionalTime("leased_until"),
	}
}

func (LinkedTable) Edges() []ent.Edge { return []ent.Edge{parent("database", Database.Type, cascade)} }

func (LinkedTable) Indexes() []ent.Index {
	return []ent.Index{index.Fields("database_id", "name").Unique()}
}

// HeldCopy keeps, for a run that has not ended, the file in which it has read a database's linked tables.
type HeldCopy struct{ ent.Schema }

func (HeldCopy) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "hcp"}} }

func (HeldCopy) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.String("database_id"),
		field.String("file_id"),
		field.JSON("digests", map[string]string{}).Comment("The version of each linked table that the run has read, by name."),
	}
}

func (HeldCopy) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (HeldCopy) Indexes() []ent.Index {
	return []ent.Index{index.Fields("run_id", "database_id").Unique()}
}
