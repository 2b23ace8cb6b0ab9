package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Step is an entry of a run's journal: work that a later attempt need not do again.
type Step struct{ ent.Schema }

func (Step) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "stp"}} }

func (Step) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.String("key"),
		field.String("kind"),
		field.String("name"),
		field.Enum("status").Values("RUNNING", "WAITING", "COMPLETED", "FAILED", "SKIPPED"),
		field.Int("attempt"),
		field.Time("started_at"),
		optionalTime("finished_at"),
		field.String("input").Default("").Comment("A digest of what the work depends on, by which a restart finds it."),
		field.Bool("acts").Default(false),
		sentence("error"),
		jsonField("output"),
	}
}

func (Step) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (Step) Indexes() []ent.Index { return []ent.Index{index.Fields("run_id", "key").Unique()} }
