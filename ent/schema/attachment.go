package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Attachment is a file that a run made. A chart has the drawing that its picture came from, and rows have the formats
// that were chosen for their columns.
type Attachment struct{ ent.Schema }

func (Attachment) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "att"}} }

func (Attachment) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.Enum("kind").Values("CHART", "EXPORT", "FILE", "ROWS", "DOCUMENT").
			Comment("ROWS is the answer to a query, from which files are made. DOCUMENT has the blocks of a report."),
		field.String("name"),
		field.String("title").Default(""),
		field.String("media_type"),
		field.Int("size"),
		jsonField("drawing"),
		jsonField("formats"),
		field.Bytes("content"),
	}
}

func (Attachment) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (Attachment) Indexes() []ent.Index { return []ent.Index{index.Fields("run_id", "name").Unique()} }
