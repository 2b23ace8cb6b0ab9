package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Approval is a question that a run waits on.
type Approval struct{ ent.Schema }

func (Approval) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "apr"}} }

func (Approval) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.String("key").Comment("Names the question within its run."),
		field.Enum("status").Values("PENDING", "APPROVED", "REJECTED", "EXPIRED", "WITHDRAWN").Default("PENDING"),
		field.Time("expires_at"),
		optionalTime("decided_at"),
		field.String("decided_by").Default("").Comment("The user's name at the time."),
		field.String("tool").Default(""),
		sentence("title"),
		text("detail"),
		text("comment"),
	}
}

func (Approval) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (Approval) Indexes() []ent.Index {
	return []ent.Index{index.Fields("run_id", "key").Unique(), index.Fields("status", "id")}
}
