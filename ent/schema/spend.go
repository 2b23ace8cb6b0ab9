package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Spend adds up one day's model calls. It has no foreign keys, so deleting a schedule frees no budget.
// Each call counts at every level, so that a budget check reads at most a month of days.
type Spend struct{ ent.Schema }

func (Spend) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "spn"}} }

func (Spend) Fields() []ent.Field {
	return []ent.Field{
		field.Enum("level").Values("SCHEDULE", "USER", "INSTALLATION"),
		field.String("day").Comment("As 2027-02-27, in UTC."),
		field.String("user_id").Comment("Empty at the level INSTALLATION."),
		field.String("schedule_id").Comment("Empty above the level SCHEDULE, and for a call outside a run."),
		field.String("model_id"),
		field.Int("calls"),
		field.Int("input_tokens"),
		field.Int("output_tokens"),
		field.Float("cost"),
	}
}

func (Spend) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("level", "user_id", "day", "schedule_id", "model_id").Unique().StorageKey("spend_key"),
		index.Fields("schedule_id", "day"),
	}
}
