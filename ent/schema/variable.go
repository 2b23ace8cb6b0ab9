package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Variable is a value or a secret that templates read by its name.
type Variable struct{ ent.Schema }

func (Variable) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "var"}, Owned{}} }

func (Variable) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		field.Bool("secret").Default(false).Immutable(),
		text("plain"),
		field.Bytes("value_sealed").Optional().Sensitive(),
		field.Strings("hosts").Optional(),
		field.Strings("script_ids").Optional(),
		jsonField("oauth"),
	}
}

// SignIn holds the OAuth tokens of a variable or an MCP server. user_id is set for a person's own.
type SignIn struct{ ent.Schema }

func (SignIn) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "sgn"}} }

func (SignIn) Fields() []ent.Field {
	return []ent.Field{
		field.String("holder_id"),
		field.String("user_id").Default(""),
		field.Bytes("grant_sealed").Sensitive(),
		field.Int("renewals").Default(0),
		optionalTime("renewing_until"),
		field.Bool("lapsed").Default(false),
	}
}

func (SignIn) Indexes() []ent.Index {
	return []ent.Index{index.Fields("holder_id", "user_id").Unique()}
}
