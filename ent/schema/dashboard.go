package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Dashboard is a set of panels over a time range.
type Dashboard struct{ ent.Schema }

func (Dashboard) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "dsh"}, Owned{}} }

func (Dashboard) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		text("description"),
		field.Enum("time_range").Values(
			"TODAY", "YESTERDAY", "LAST_7_DAYS", "LAST_30_DAYS", "LAST_90_DAYS",
			"LAST_WEEK", "THIS_MONTH", "LAST_MONTH", "LAST_QUARTER", "THIS_YEAR",
		).Default("LAST_7_DAYS"),
		jsonField("panels"),
		field.String("summary_model_id").Optional().Nillable(),
		duration("panel_timeout"),
		field.Int("link_days").Default(30),
	}
}

// DashboardLink lets whoever has its token read the report of one run. A run that is no dashboard's has one only
// to say that its links are revoked, and then with no time range.
type DashboardLink struct{ ent.Schema }

func (DashboardLink) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "dln"}} }

func (DashboardLink) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.String("token").Unique().Sensitive().Comment("Not hashed: the export that it opens is in the same database."),
		field.String("time_range"),
		field.Time("expires_at"),
		optionalTime("revoked_at"),
	}
}

func (DashboardLink) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (DashboardLink) Indexes() []ent.Index { return []ent.Index{index.Fields("run_id").Unique()} }
