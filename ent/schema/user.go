package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// User is a person's account.
type User struct{ ent.Schema }

func (User) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "usr"}} }

func (User) Fields() []ent.Field {
	return []ent.Field{
		field.String("email").Unique().Comment("In lower case."),
		field.String("name"),
		field.Bool("admin").Default(false),
		field.Bool("disabled").Default(false),
		field.String("password_hash").Default("").Sensitive(),
	}
}
