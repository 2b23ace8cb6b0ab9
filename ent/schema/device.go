package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Pool is a set of devices. A WRITE grant makes a person its owner, a READ grant its consumer.
type Pool struct{ ent.Schema }

func (Pool) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "pol"}, Owned{}} }

func (Pool) Fields() []ent.Field {
	return []ent.Field{field.String("name").Unique(), text("description")}
}

// Device is a machine on which a runner runs scripts.
type Device struct{ ent.Schema }

func (Device) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "dev"}} }

func (Device) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		field.String("pool_id").Optional().Nillable(),
		field.Int("capacity").Default(1),
		field.Bool("drained").Default(false),
		field.String("token_hash").Optional().Nillable().Unique().Sensitive().Comment("Unset once the token is revoked."),

		field.String("connection").Default("").Comment("Names the runner's live connection; empty while it has none."),
		field.String("session").Default("").Comment("Names the runner's process."),
		optionalTime("last_seen_at"),
		field.Bool("leaving").Default(false),
		field.Int("reported_capacity").Default(0),
		field.Strings("interpreters").Optional(),
		field.String("hostname").Default(""),
		field.String("platform").Default(""),
		field.String("runner_version").Default(""),
	}
}

func (Device) Edges() []ent.Edge { return []ent.Edge{parent("pool", Pool.Type, setNull)} }

func (Device) Indexes() []ent.Index { return []ent.Index{index.Fields("pool_id")} }

// RunAsUser is an identity, not a person, under which scripts run.
type RunAsUser struct{ ent.Schema }

func (RunAsUser) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "rau"}, Owned{}} }

func (RunAsUser) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		field.Bool("licensed").Default(false),
		field.String("default_device_id").Optional().Nillable(),
		field.JSON("accounts", map[string]string{}).Optional().Comment("The operating-system account, by device id."),
	}
}

func (RunAsUser) Edges() []ent.Edge {
	return []ent.Edge{parent("default_device", Device.Type, setNull)}
}

// SchedulerUser lends its run-as users and pools to the people who schedule through it.
type SchedulerUser struct{ ent.Schema }

func (SchedulerUser) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "scu"}, Owned{}} }

func (SchedulerUser) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		text("description"),
		field.String("role_id").Optional().Nillable().Comment("The group whose rights to scripts it has."),
		field.Strings("run_as_user_ids").Optional(),
		field.Strings("pool_ids").Optional(),
		field.Strings("owned_pool_ids").Optional().Comment("Those of its pools of which it is an owner."),
		field.Bool("global").Default(false),
		field.Strings("team_ids").Optional(),
		field.Strings("process_ids").Optional(),
	}
}

func (SchedulerUser) Edges() []ent.Edge { return []ent.Edge{parent("role", Group.Type, setNull)} }
