package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// Instance is a server process that runs the engine. Its times come from the database's clock.
type Instance struct{ ent.Schema }

func (Instance) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "ins"}} }

func (Instance) Fields() []ent.Field {
	return []ent.Field{
		field.Time("seen_at"),
		field.Bool("stopped").Default(false),
		field.Bool("named").Default(false).Comment("Its connections to PostgreSQL carry its id."),
	}
}
