package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Grant shares one thing with a user, a group or an organisation unit.
type Grant struct{ ent.Schema }

func (Grant) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "grt"}} }

func (Grant) Fields() []ent.Field {
	return []ent.Field{
		field.String("resource_id"),
		field.String("principal_id"),
		field.Enum("access").Values("NONE", "READ", "WRITE"),
	}
}

func (Grant) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("resource_id", "principal_id").Unique(),
		index.Fields("principal_id", "access", "resource_id"),
	}
}
