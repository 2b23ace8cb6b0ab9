package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// AuditEntry records one change. It outlives its actor and its resource.
type AuditEntry struct{ ent.Schema }

func (AuditEntry) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "aud"}} }

func (AuditEntry) Fields() []ent.Field {
	return []ent.Field{
		field.String("actor_id").Default(""),
		field.String("actor_email").Default(""),
		field.String("via"),
		field.String("action"),
		field.String("resource_id").Default(""),
		field.String("resource_name").Default(""),
		jsonField("details"),
		sentence("sentence"),
		text("search_text"),
	}
}

func (AuditEntry) Indexes() []ent.Index {
	return []ent.Index{index.Fields("actor_id", "id"), index.Fields("resource_id", "id"), index.Fields("created_at")}
}

// Revision is a version of a schedule that an edit replaced, so created_at is when the next
// version began. The present version has no row.
type Revision struct{ ent.Schema }

func (Revision) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "rev"}} }

func (Revision) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		field.Int("number"),
		field.String("author_id").Default(""),
		field.Bytes("definition_sealed").Sensitive(),
	}
}

func (Revision) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }

func (Revision) Indexes() []ent.Index {
	return []ent.Index{index.Fields("schedule_id", "number").Unique()}
}
