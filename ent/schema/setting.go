package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// Setting is a value that an admin edits in the app, or that instances share.
type Setting struct{ ent.Schema }

func (Setting) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "set"}} }

func (Setting) Fields() []ent.Field {
	return []ent.Field{field.String("key").Unique(), jsonField("value")}
}
