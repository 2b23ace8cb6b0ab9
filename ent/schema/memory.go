package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Memory is one note that a routine carries from run to run.
type Memory struct{ ent.Schema }

func (Memory) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "mem"}} }

func (Memory) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		field.String("run_id").Default("").Comment("The run that captured it; empty once a person wrote or edited it."),
		field.Bool("private").Default(false),
		field.String("private_to").Default("").Comment("As on a run."),
		field.Time("updated_at").Default(now).UpdateDefault(now),
		text("text"),
	}
}

func (Memory) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }

func (Memory) Indexes() []ent.Index { return []ent.Index{index.Fields("schedule_id")} }
