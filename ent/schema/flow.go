package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// Flow is a graph of steps that pass results on.
type Flow struct{ ent.Schema }

func (Flow) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "flw"}, Owned{}} }

func (Flow) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		text("description"),
		jsonField("steps"),
		text("result"),
		field.Bytes("headers_sealed").Optional().Sensitive().Comment("The secret headers of its HTTP steps."),
	}
}
