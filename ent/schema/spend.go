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

// Reservation holds back the most that a model call in flight can use, under a budget.
type Reservation struct{ ent.Schema }

func (Reservation) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "rsv"}} }

func (Reservation) Fields() []ent.Field {
	return []ent.Field{
		field.String("user_id"),
		field.String("schedule_id"),
		field.String("run_id").Comment("With epoch, the attempt whose lease keeps it; empty outside a run."),
		field.Int("epoch"),
		field.String("model_id"),
		field.Int("most_tokens"),
		field.Float("most_cost"),
		field.Int("input_tokens").Comment("With the next two, the estimate that is charged if its process dies."),
		field.Int("output_tokens"),
		field.Float("cost"),
	}
}
