package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Attachment is a file that a run made.
type Attachment struct{ ent.Schema }

func (Attachment) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "att"}} }

func (Attachment) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.Enum("kind").Values("CHART", "EXPORT", "FILE", "ROWS").Comment("ROWS is the answer to a query, from which files are made."),
		field.String("name"),
		field.String("title").Default(""),
		field.String("media_type"),
		field.Int("size"),
		field.Bytes("content"),
	}
}

func (Attachment) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (Attachment) Indexes() []ent.Index { return []ent.Index{index.Fields("run_id", "name").Unique()} }
