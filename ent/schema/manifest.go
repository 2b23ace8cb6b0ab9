package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// AppliedThing remembers which YAML file defines a thing, so that the file means the same thing whoever applies it.
type AppliedThing struct{ ent.Schema }

func (AppliedThing) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "apl"}} }

func (AppliedThing) Fields() []ent.Field {
	return []ent.Field{
		field.String("resource_id").Unique(),
		field.String("file").Comment("The file's name, after that of the folder that holds it."),
		field.String("batch").Comment("The same for things that are applied together."),
	}
}
