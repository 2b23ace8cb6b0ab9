package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// AppliedThing remembers that YAML files define a thing, so that they mean the same thing whoever applies them.
type AppliedThing struct{ ent.Schema }

func (AppliedThing) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "apl"}} }

func (AppliedThing) Fields() []ent.Field {
	return []ent.Field{
		field.String("resource_id").Unique(),
		field.String("batch").Comment("The same for things that are applied together."),
	}
}
