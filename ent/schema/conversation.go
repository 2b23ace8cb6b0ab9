package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Conversation collects the results of runs, and what led to them.
type Conversation struct{ ent.Schema }

func (Conversation) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "cnv"}, Owned{}} }

func (Conversation) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id").Comment("The schedule that started it."),
		field.String("title"),
		field.String("effort").Default(""),
		field.Bool("private").Default(false),
	}
}

func (Conversation) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }

func (Conversation) Indexes() []ent.Index { return []ent.Index{index.Fields("schedule_id")} }
