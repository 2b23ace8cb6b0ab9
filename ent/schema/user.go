package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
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
		field.String("oidc_subject").Optional().Nillable().Unique().Comment("The issuer, a space and the subject."),
		field.Bytes("oidc_refresh_sealed").Optional().Sensitive().Comment("The refresh token by which the provider is asked about this person."),
		field.String("org_unit_id").Optional(),
		field.String("search_text").Default("").Comment("The name and the address, in lower case."),
		optionalTime("last_sign_in_at"),
		jsonField("permissions"),
	}
}

func (User) Edges() []ent.Edge {
	return []ent.Edge{
		edge.From("groups", Group.Type).Ref("users"),
		parent("org_unit", OrgUnit.Type, setNull),
	}
}

func (User) Indexes() []ent.Index { return []ent.Index{index.Fields("org_unit_id")} }

// Group is a set of users.
type Group struct{ ent.Schema }

func (Group) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "grp"}} }

func (Group) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		text("description"),
		field.String("oidc_name").Default("").Comment("The value of the groups claim that makes a member."),
		jsonField("permissions"),
	}
}

func (Group) Edges() []ent.Edge { return []ent.Edge{edge.To("users", User.Type)} }

// OrgUnit is a node in the tree of the organisation.
type OrgUnit struct{ ent.Schema }

func (OrgUnit) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "org"}} }

func (OrgUnit) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		field.String("parent_id").Optional().Nillable(),
	}
}

// Token is a secret that proves who someone is: a session's cookie, an API token, or the key of
// a link that sets a password or creates the first admin. Only its SHA-256 hash is stored.
type Token struct{ ent.Schema }

func (Token) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "tok"}} }

func (Token) Fields() []ent.Field {
	return []ent.Field{
		field.Enum("kind").Values("SESSION", "API", "PASSWORD", "SETUP"),
		field.String("user_id").Optional().Comment("Unset for SETUP alone."),
		field.String("hash").Unique().Sensitive(),
		field.String("name").Default("").Comment("An API token's name, or a session's User-Agent."),
		field.String("address").Default(""),
		field.Bool("read_only").Default(false),
		field.Bool("run_only").Default(false),
		field.String("tag").Default("").Comment("Only schedules with this tag are within its reach."),
		field.Bool("suspended").Default(false).Comment("Until its user next signs in through the provider."),
		optionalTime("expires_at"),
		optionalTime("last_used_at"),
	}
}

func (Token) Edges() []ent.Edge {
	return []ent.Edge{edge.To("user", User.Type).Field("user_id").Unique().Annotations(entsql.OnDelete(cascade))}
}

func (Token) Indexes() []ent.Index { return []ent.Index{index.Fields("user_id", "kind")} }
